-- A form that has arrived, by which its repeat is known. `id` is a hash of the form and its nonce.
CREATE TABLE receipts (
    id            TEXT PRIMARY KEY,
    -- The answer, encrypted with a key that only the same form gives. NULL while the form is being
    -- worked on, and again after `repeats_until`.
    answer        BLOB,
    repeats_until BIGINT NOT NULL,
    expires_at    BIGINT NOT NULL
);
CREATE INDEX receipts_by_expiry ON receipts (expires_at);
CREATE INDEX receipts_with_answer ON receipts (repeats_until) WHERE answer IS NOT NULL;

-- One row: how the site presents itself. NULL stands for Snowlink's own.
CREATE TABLE brand (
    id      BIGINT PRIMARY KEY CHECK (id = 1),
    name    TEXT,
    color   TEXT,
    contact TEXT,
    logo    BLOB
);
INSERT INTO brand (id) VALUES (1);
