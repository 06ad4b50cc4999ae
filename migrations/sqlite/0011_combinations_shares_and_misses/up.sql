-- Clicks that are not merged yet. `backlog` says for which counts, and how soon. `click_backlog`
-- stays for nodes of the first release, which would drop what they do not know from these parcels.
CREATE TABLE click_parcels (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    backlog BIGINT NOT NULL,
    shard   BIGINT NOT NULL,
    parcel  TEXT NOT NULL
);
CREATE INDEX click_parcels_by_shard ON click_parcels (backlog, shard);

-- A UTC day of a subject, both numbered as in `click_counts`.
CREATE TABLE click_combinations (
    subject      BIGINT NOT NULL,
    start        BIGINT NOT NULL,
    -- For a link's busy day: the same by key and target alone, so that those are quick to read.
    routes       BLOB,
    combinations BLOB NOT NULL,
    PRIMARY KEY (subject, start)
);

-- The stats of one link, or of one owner's links with a tag, for anyone who has `secret`.
CREATE TABLE shares (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    secret     TEXT NOT NULL UNIQUE,
    user_id    BIGINT NOT NULL,
    owner_id   BIGINT NOT NULL,
    link_id    BIGINT,
    tag        TEXT,
    name       TEXT,
    zone       TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX shares_by_owner ON shares (owner_id);
CREATE INDEX shares_by_link ON shares (link_id) WHERE link_id IS NOT NULL;

-- Keys that people have asked for and no link has.
CREATE TABLE misses (
    domain_id  BIGINT NOT NULL,
    key        TEXT NOT NULL,
    visits     BIGINT NOT NULL,
    visited_at BIGINT NOT NULL,
    PRIMARY KEY (domain_id, key)
);
