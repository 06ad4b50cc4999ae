-- What the owner's own program calls the link. The first release leaves it on a link that it purges.
ALTER TABLE links ADD COLUMN external_id TEXT;
CREATE UNIQUE INDEX links_by_external_id ON links (external_id, owner_id)
    WHERE external_id IS NOT NULL AND NOT purged;

-- SQLite has no hash function, and a whole target may take 32 KiB.
CREATE INDEX links_by_target ON links (substr(url, 1, 500));

-- For a call with an Idempotency-Key: the keyed hash of what it asked for.
ALTER TABLE receipts ADD COLUMN request TEXT;
-- Each link that such a call makes has a receipt of its own, written in the link's transaction.
ALTER TABLE receipts ADD COLUMN link_id BIGINT;
