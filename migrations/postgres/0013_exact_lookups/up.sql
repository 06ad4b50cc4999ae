-- These are apart from the new column, whose lock would keep out readers while they are built.

-- The first release leaves its external ID on a link that it purges.
CREATE UNIQUE INDEX links_by_external_id ON links (external_id, owner_id)
    WHERE external_id IS NOT NULL AND NOT purged;

-- A target may be longer than an index entry can be.
CREATE INDEX links_by_target ON links (hashtextextended(url, 0));
