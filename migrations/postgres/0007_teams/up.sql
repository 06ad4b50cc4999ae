-- A team owns links as a user does. Its id is drawn from the sequence of `users`, so `owner_id`
-- names one or the other, and stored hashes, indexes and rollups hold for both.
CREATE TABLE teams (
    id         BIGINT PRIMARY KEY,
    name       TEXT COLLATE "C" NOT NULL UNIQUE,
    created_at BIGINT NOT NULL
);

CREATE TABLE team_members (
    team_id BIGINT NOT NULL,
    user_id BIGINT NOT NULL,
    role    TEXT NOT NULL,
    PRIMARY KEY (team_id, user_id)
);
CREATE INDEX team_members_by_user ON team_members (user_id);

-- A domain with rows here is reserved for those teams.
CREATE TABLE domain_teams (
    domain_id BIGINT NOT NULL,
    team_id   BIGINT NOT NULL,
    PRIMARY KEY (domain_id, team_id)
);

-- The user or team that the links were imported for.
ALTER TABLE imports ADD COLUMN owner_id BIGINT NOT NULL DEFAULT 0;
UPDATE imports SET owner_id = user_id;
DROP INDEX imports_by_user;
CREATE INDEX imports_by_owner ON imports (owner_id, id);

-- Who made the link: NULL for its owner, 0 for nobody, a user's id, or below 0 the keyed hash of an
-- anonymous maker's address.
ALTER TABLE links ADD COLUMN created_by BIGINT;

-- Merged clicks of a moved link that an earlier owner's rollup still holds: those from the quarter
-- hour `start` up to the link's next row.
CREATE TABLE click_moves (
    link_id  BIGINT NOT NULL,
    start    BIGINT NOT NULL,
    owner_id BIGINT NOT NULL,
    PRIMARY KEY (link_id, start)
);

-- The present owners of links that have just moved, whose unmerged clicks may name an earlier one.
CREATE TABLE moved_links (
    link_id  BIGINT PRIMARY KEY,
    owner_id BIGINT NOT NULL,
    moved_at BIGINT NOT NULL
);
