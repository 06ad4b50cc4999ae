-- What a key has in common with all its look-alikes. It is NULL for most keys: for an ASCII one
-- that ends in a letter, a digit or one of _~-, it would only repeat `folded`.
ALTER TABLE link_keys ADD COLUMN skeleton TEXT COLLATE "C";
CREATE INDEX link_keys_by_skeleton ON link_keys (domain_id, skeleton) WHERE skeleton IS NOT NULL;

-- The next keys that need a skeleton and were written without one, by a node of an earlier
-- release. SQL cannot work it out, so a node fills it in.
CREATE INDEX link_keys_lacking_skeleton ON link_keys (link_id)
    WHERE skeleton IS NULL AND folded ~ '[^ -~]|[^0-9a-z_~-]$';
CREATE VIEW keys_without_skeleton AS
    SELECT domain_id, key, link_id, origin, folded, retired, skeleton FROM link_keys
    WHERE skeleton IS NULL AND folded ~ '[^ -~]|[^0-9a-z_~-]$'
    LIMIT 1000;
