-- A JSON object with the options that have no column of their own; NULL if none is set. A node of
-- the release before neither reads nor writes it.
ALTER TABLE links ADD COLUMN options TEXT;
