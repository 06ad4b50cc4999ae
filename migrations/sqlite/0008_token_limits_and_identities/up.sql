-- A token with scopes or a team has the kind 'restricted', which an earlier release does not accept.
-- `scopes` is their names with commas between them, or NULL for all.
ALTER TABLE credentials ADD COLUMN scopes TEXT;
ALTER TABLE credentials ADD COLUMN team_id BIGINT;
ALTER TABLE credentials ADD COLUMN last_used_at BIGINT;

-- Who a user is at a sign-in provider.
CREATE TABLE identities (
    issuer  TEXT NOT NULL,
    subject TEXT NOT NULL,
    user_id BIGINT NOT NULL,
    PRIMARY KEY (issuer, subject),
    UNIQUE (user_id, issuer)
);
