-- By this an export learns which version of the format its links need, without reading them all.
CREATE INDEX links_with_options ON links (owner_id) WHERE options IS NOT NULL;
