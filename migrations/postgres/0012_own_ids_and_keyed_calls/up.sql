-- What the owner's own program calls the link. The first release leaves it on a link that it purges.
ALTER TABLE links ADD COLUMN external_id TEXT COLLATE "C";
CREATE UNIQUE INDEX links_by_external_id ON links (external_id, owner_id)
    WHERE external_id IS NOT NULL AND NOT purged;

-- A target may be longer than an index entry can be.
CREATE INDEX links_by_target ON links (hashtextextended(url, 0));

-- For a call with an Idempotency-Key: the keyed hash of what it asked for.
ALTER TABLE receipts ADD COLUMN request TEXT;
-- Each link that such a call makes has a receipt of its own, written in the link's transaction.
ALTER TABLE receipts ADD COLUMN link_id BIGINT;
