-- The first release leaves its external ID on a link that it purges.
CREATE UNIQUE INDEX links_by_external_id ON links (external_id, owner_id)
    WHERE external_id IS NOT NULL AND NOT purged;

-- SQLite has no hash function, and a whole target may take 32 KiB.
CREATE INDEX links_by_target ON links (substr(url, 1, 500));
