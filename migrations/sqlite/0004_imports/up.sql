-- One run of the importer. `user_id` is 0 for the command line.
CREATE TABLE imports (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id       BIGINT NOT NULL,
    file_name     TEXT NOT NULL,
    started_at    BIGINT NOT NULL,
    finished      BOOLEAN NOT NULL DEFAULT FALSE,
    created       BIGINT NOT NULL DEFAULT 0,
    present       BIGINT NOT NULL DEFAULT 0,
    refused       BIGINT NOT NULL DEFAULT 0,
    -- Whether some of its links went to nobody, and some to a user other than `user_id`.
    has_ownerless BOOLEAN NOT NULL DEFAULT FALSE,
    has_others    BOOLEAN NOT NULL DEFAULT FALSE,
    -- The ids of its links lie between these, so an undo needs no index. An undo moves `after_link`
    -- on as it goes.
    after_link    BIGINT NOT NULL,
    last_link     BIGINT NOT NULL,
    undone_at     BIGINT,
    removed       BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX imports_by_user ON imports (user_id, id);

-- The import that made the link. An edit clears it.
ALTER TABLE links ADD COLUMN import_id BIGINT;
-- Purged by an undo, so its owner may import its keys again.
ALTER TABLE links ADD COLUMN undone BOOLEAN NOT NULL DEFAULT FALSE;
-- The last quarter hour of the clicks that came with it.
ALTER TABLE links ADD COLUMN history_until BIGINT;
-- For a row without a key: its `url_hash`, which an edit clears while this stays.
ALTER TABLE links ADD COLUMN row_hash TEXT;
CREATE INDEX links_by_row ON links (row_hash) WHERE row_hash IS NOT NULL AND url_hash IS NULL;
