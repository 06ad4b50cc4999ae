-- Something that was done, written in the transaction that did it.
CREATE TABLE events (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    happened_at     BIGINT NOT NULL,
    kind            TEXT NOT NULL,
    -- As JSON: the user's name, and the way that they came in.
    author          TEXT NOT NULL,
    -- The user or team whose trail has it, beside the server's. A move is in two.
    owner_id        BIGINT,
    former_owner_id BIGINT,
    subject         TEXT NOT NULL,
    link_id         BIGINT,
    -- For links that were made in one commit and share the row: their ids, as a JSON array.
    -- link_id is then the lowest.
    shared_by       TEXT,
    -- A JSON array of old and new values. A purge of the link empties it.
    changes         TEXT
);
CREATE INDEX events_by_owner ON events (owner_id, id) WHERE owner_id IS NOT NULL;
CREATE INDEX events_by_former_owner ON events (former_owner_id, id) WHERE former_owner_id IS NOT NULL;
CREATE INDEX events_by_link ON events (link_id, id) WHERE link_id IS NOT NULL;
CREATE INDEX events_that_are_shared ON events (link_id) WHERE shared_by IS NOT NULL;

-- A visitor's report of a link, until an admin has dealt with it.
CREATE TABLE abuse_reports (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    link_id     BIGINT NOT NULL,
    -- The keyed hash of the visitor's address.
    reporter    BIGINT NOT NULL,
    reason      TEXT NOT NULL,
    -- Where the link led when it was reported, since its owner may change or purge it.
    target      TEXT NOT NULL,
    reported_at BIGINT NOT NULL,
    UNIQUE (link_id, reporter)
);
CREATE INDEX abuse_reports_by_reporter ON abuse_reports (reporter);
