-- An event is in the feed if it has these: a JSON array with the domain and key of each of its
-- links, and how many those are.
ALTER TABLE events ADD COLUMN feed_links TEXT;
ALTER TABLE events ADD COLUMN feed_count BIGINT;
-- In place of owner_id, for what is in no trail: clicks, and the links of an import.
ALTER TABLE events ADD COLUMN feed_owner_id BIGINT;
CREATE INDEX events_in_trail ON events (id) WHERE feed_owner_id IS NULL;
CREATE INDEX events_in_no_trail ON events (id) WHERE feed_owner_id IS NOT NULL;
CREATE INDEX events_by_feed_owner ON events (feed_owner_id, id) WHERE feed_owner_id IS NOT NULL;

-- One row.
CREATE TABLE feed (
    id                BIGINT PRIMARY KEY CHECK (id = 1),
    -- The feed is whole only after this event.
    forgotten_through BIGINT NOT NULL,
    -- The process that delivers webhooks, and the end of its lease.
    sender            TEXT NOT NULL,
    sender_until      BIGINT NOT NULL
);
INSERT INTO feed SELECT 1, coalesce(max(id), 0), '', 0 FROM events;

-- Those who have turned click events on. A scope is an owner's id, or -1 for everyone.
CREATE TABLE click_feeds (
    scope BIGINT PRIMARY KEY
);

-- Merged clicks that are wanted as events, and are in none yet.
CREATE TABLE unreported_clicks (
    owner_id BIGINT NOT NULL,
    link_id  BIGINT NOT NULL,
    clicks   BIGINT NOT NULL,
    since    BIGINT NOT NULL,
    PRIMARY KEY (owner_id, link_id)
);
CREATE INDEX unreported_clicks_by_age ON unreported_clicks (owner_id, since);

CREATE TABLE webhooks (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id      BIGINT NOT NULL,
    scope        BIGINT NOT NULL,
    url          TEXT NOT NULL,
    secret       TEXT NOT NULL,
    -- With commas between them.
    types        TEXT NOT NULL,
    -- For short URLs, on a server without --base-url.
    base         TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    -- The place in the feed up to which its events have deliveries.
    queued_event BIGINT NOT NULL,
    queued_part  BIGINT NOT NULL
);
CREATE INDEX webhooks_by_scope ON webhooks (scope);

CREATE TABLE deliveries (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    webhook_id     BIGINT NOT NULL,
    -- A place in the feed. A test has none.
    event_id       BIGINT,
    part           BIGINT NOT NULL,
    queued_at      BIGINT NOT NULL,
    state          TEXT NOT NULL,
    -- While it is waiting.
    due_at         BIGINT,
    tries          BIGINT NOT NULL,
    first_tried_at BIGINT,
    last_tried_at  BIGINT,
    -- Of the last try, in words.
    outcome        TEXT NOT NULL
);
CREATE INDEX deliveries_by_state ON deliveries (webhook_id, state, id);
CREATE INDEX deliveries_due ON deliveries (webhook_id, due_at, id) WHERE due_at IS NOT NULL;
