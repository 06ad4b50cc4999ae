-- What the owner's own program calls the link.
ALTER TABLE links ADD COLUMN external_id TEXT COLLATE "C";

-- For a call with an Idempotency-Key: the keyed hash of what it asked for.
ALTER TABLE receipts ADD COLUMN request TEXT;
-- Each link that such a call makes has a receipt of its own, written in the link's transaction.
ALTER TABLE receipts ADD COLUMN link_id BIGINT;
