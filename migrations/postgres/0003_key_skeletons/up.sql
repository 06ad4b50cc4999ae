-- What a key has in common with all its look-alikes. It is NULL for most keys: for an ASCII one
-- that ends in a letter, a digit or one of _~-, it would only repeat `folded`.
ALTER TABLE link_keys ADD COLUMN skeleton TEXT COLLATE "C";

-- The next keys that need a skeleton and were written without one, by a node of an earlier
-- release. SQL cannot work it out, so a node fills it in.
CREATE VIEW keys_without_skeleton AS
    SELECT domain_id, key, link_id, origin, folded, retired, skeleton FROM link_keys
    WHERE skeleton IS NULL AND folded ~ '[^ -~]|[^0-9a-z_~-]$'
    LIMIT 1000;
