-- Apart from the new columns, whose lock would keep out readers while an index is built.

CREATE INDEX IF NOT EXISTS link_keys_by_skeleton ON link_keys (domain_id, skeleton) WHERE skeleton IS NOT NULL;

CREATE INDEX IF NOT EXISTS link_keys_lacking_skeleton ON link_keys (link_id)
    WHERE skeleton IS NULL AND folded ~ '[^ -~]|[^0-9a-z_~-]$';
