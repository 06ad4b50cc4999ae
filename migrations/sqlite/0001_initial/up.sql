-- Times are milliseconds since 1970. 0 stands for "no owner" and for the default domain, because
-- NULLs would slip through the unique indexes.

-- One row, written at first start.
CREATE TABLE install (
    id          BIGINT PRIMARY KEY CHECK (id = 1),
    install_id  TEXT NOT NULL,
    key_secret  TEXT NOT NULL,
    anonymous   BOOLEAN NOT NULL,
    last_change BIGINT NOT NULL,
    -- When `snowlink restored` last ran, or 0.
    restored_at BIGINT NOT NULL
);

CREATE TABLE changes (
    number  BIGINT PRIMARY KEY,
    subject TEXT NOT NULL,
    -- Random, so that a number which is given again after a restore can be told apart.
    nonce   BIGINT NOT NULL
);

CREATE TABLE users (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    name          TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    admin         BOOLEAN NOT NULL,
    disabled      BOOLEAN NOT NULL,
    created_at    BIGINT NOT NULL
);

CREATE TABLE credentials (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id    BIGINT NOT NULL,
    kind       TEXT NOT NULL,
    hash       TEXT NOT NULL UNIQUE,
    name       TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT
);
CREATE INDEX credentials_by_user ON credentials (user_id, kind);

CREATE TABLE domains (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    host          TEXT NOT NULL UNIQUE,
    shares_keys   BOOLEAN NOT NULL,
    root_url      TEXT,
    not_found_url TEXT
);

CREATE TABLE blocks (
    host       TEXT PRIMARY KEY,
    created_at BIGINT NOT NULL
);

CREATE TABLE links (
    id              INTEGER PRIMARY KEY,
    owner_id        BIGINT NOT NULL,
    domain_id       BIGINT NOT NULL,
    key             TEXT NOT NULL,
    url             TEXT NOT NULL,
    url_hash        TEXT,
    title           TEXT,
    words           TEXT NOT NULL,
    redirect_status BIGINT NOT NULL,
    starts_at       BIGINT,
    expires_at      BIGINT,
    max_clicks      BIGINT,
    password_hash   TEXT,
    forward_query   BOOLEAN NOT NULL,
    disabled        BOOLEAN NOT NULL,
    created_at      BIGINT NOT NULL,
    deleted_at      BIGINT,
    purged          BOOLEAN NOT NULL,
    id_scheme       TEXT,
    generated_id    BIGINT,
    clicks          BIGINT NOT NULL,
    bots            BIGINT NOT NULL,
    imported_clicks BIGINT NOT NULL,
    uses            BIGINT NOT NULL
);
CREATE UNIQUE INDEX links_by_url ON links (url_hash) WHERE url_hash IS NOT NULL;
CREATE INDEX links_by_age ON links (created_at);
CREATE INDEX links_by_clicks ON links (clicks);
CREATE INDEX links_by_owner_age ON links (owner_id, created_at) WHERE owner_id > 0;
CREATE INDEX links_by_owner_clicks ON links (owner_id, clicks) WHERE owner_id > 0;
CREATE INDEX links_deleted ON links (id) WHERE deleted_at IS NOT NULL;

-- Links are added to the word index in the background, in bulk, up to `through`; a search scans
-- the few after it. The trigger keeps the indexed ones current.
CREATE VIRTUAL TABLE link_words USING fts5 (
    words, content = 'links', content_rowid = 'id', tokenize = 'ascii', detail = none, columnsize = 0
);
CREATE TABLE link_words_progress (through BIGINT NOT NULL);
INSERT INTO link_words_progress VALUES (0);
CREATE TRIGGER link_words_follow AFTER UPDATE OF words ON links
WHEN old.words <> new.words AND old.id <= (SELECT through FROM link_words_progress)
BEGIN
    INSERT INTO link_words (link_words, rowid, words) VALUES ('delete', old.id, old.words);
    INSERT INTO link_words (rowid, words) VALUES (new.id, new.words);
END;

-- Every key that was ever issued. Rows are never deleted.
CREATE TABLE link_keys (
    domain_id BIGINT NOT NULL,
    key       TEXT NOT NULL,
    link_id   BIGINT NOT NULL,
    origin    TEXT NOT NULL,
    -- Case-folded; NULL for generated keys, which are never matched ignoring case.
    folded    TEXT,
    retired   BOOLEAN NOT NULL,
    PRIMARY KEY (domain_id, key)
) WITHOUT ROWID;
CREATE INDEX link_keys_by_link ON link_keys (link_id);
CREATE INDEX link_keys_by_fold ON link_keys (domain_id, folded) WHERE folded IS NOT NULL;
CREATE UNIQUE INDEX link_keys_custom ON link_keys (domain_id, folded) WHERE origin = 'custom';

CREATE TABLE link_tags (
    tag      TEXT NOT NULL,
    link_id  BIGINT NOT NULL,
    -- The link's owner, who never changes.
    owner_id BIGINT NOT NULL,
    PRIMARY KEY (tag, link_id)
) WITHOUT ROWID;
CREATE INDEX link_tags_by_link ON link_tags (link_id);
CREATE INDEX link_tags_by_owner ON link_tags (owner_id, tag, link_id);

CREATE TABLE link_history (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    link_id     BIGINT NOT NULL,
    url         TEXT NOT NULL,
    replaced_at BIGINT NOT NULL
);
CREATE INDEX link_history_by_link ON link_history (link_id);

CREATE TABLE worker_leases (
    layout     TEXT NOT NULL,
    worker     BIGINT NOT NULL,
    holder     TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    -- The last tick that an ID of this worker may have used.
    high_water BIGINT NOT NULL,
    PRIMARY KEY (layout, worker)
);

CREATE TABLE segments (
    biz_tag     TEXT PRIMARY KEY,
    max_id      BIGINT NOT NULL,
    step        BIGINT NOT NULL,
    description TEXT NOT NULL,
    update_time BIGINT NOT NULL
);

-- One row: how much of which day's sequence has been offered to Redis.
CREATE TABLE daily_counter (
    id       BIGINT PRIMARY KEY CHECK (id = 1),
    day      BIGINT NOT NULL,
    reserved BIGINT NOT NULL
);
INSERT INTO daily_counter VALUES (1, 0, 0);

-- The last batch of clicks that each process stored, so that a retry cannot count twice.
CREATE TABLE click_writers (
    writer     TEXT PRIMARY KEY,
    last_batch BIGINT NOT NULL,
    written_at BIGINT NOT NULL
);

CREATE TABLE click_backlog (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    shard  BIGINT NOT NULL,
    parcel TEXT NOT NULL
);
CREATE INDEX click_backlog_by_shard ON click_backlog (shard);

-- `subject` is a link's id, -1 for all links, or -2 minus an owner's id. `start` and `span` are in
-- quarter hours: a span of 1 or, for a UTC day, 96.
CREATE TABLE click_counts (
    subject BIGINT NOT NULL,
    span    BIGINT NOT NULL,
    start   BIGINT NOT NULL,
    clicks  BIGINT NOT NULL,
    counts  TEXT NOT NULL,
    PRIMARY KEY (subject, span, start)
);
CREATE INDEX click_counts_by_time ON click_counts (span, start, subject, clicks) WHERE subject > 0;
