-- A link's words without accents or apostrophes, and with text that has no spaces cut into pairs.
-- Empty where that only repeats `words`. NULL where an earlier release wrote the words.
ALTER TABLE links ADD COLUMN loose_words TEXT;

-- Filled as far as `link_words` is, whichever release moves that on.
CREATE VIRTUAL TABLE link_loose_words USING fts5 (
    loose_words, content = 'links', content_rowid = 'id', tokenize = 'ascii', detail = none,
    columnsize = 0
);
CREATE TRIGGER link_loose_words_fill AFTER UPDATE ON link_words_progress
BEGIN
    INSERT INTO link_loose_words (rowid, loose_words)
    SELECT id, loose_words FROM links
    WHERE id > old.through AND id <= new.through AND loose_words <> '';
END;
CREATE TRIGGER link_loose_words_follow AFTER UPDATE OF loose_words ON links
WHEN old.loose_words IS NOT new.loose_words AND old.id <= (SELECT through FROM link_words_progress)
BEGIN
    INSERT INTO link_loose_words (link_loose_words, rowid, loose_words)
    SELECT 'delete', old.id, old.loose_words WHERE old.loose_words <> '';
    INSERT INTO link_loose_words (rowid, loose_words)
    SELECT new.id, new.loose_words WHERE new.loose_words <> '';
END;

-- An edit by an earlier release changes `words` alone.
CREATE TRIGGER links_forget_loose_words AFTER UPDATE OF words ON links
WHEN old.words <> new.words AND old.loose_words = new.loose_words
BEGIN
    UPDATE links SET loose_words = NULL WHERE id = new.id;
END;

-- The next links that may need loose words and have none. SQL cannot work them out, so a node fills
-- them in.
CREATE INDEX links_lacking_loose_words ON links (id)
    WHERE loose_words IS NULL AND (words || key || coalesce(title, '') || url) GLOB '*[^ -&(-~]*';
CREATE VIEW links_without_loose_words AS
    SELECT id FROM links INDEXED BY links_lacking_loose_words
    WHERE loose_words IS NULL AND (words || key || coalesce(title, '') || url) GLOB '*[^ -&(-~]*'
    LIMIT 500;

-- The links that can be in a state other than active.
CREATE INDEX links_restricted ON links (id)
    WHERE disabled OR starts_at IS NOT NULL OR expires_at IS NOT NULL OR max_clicks IS NOT NULL;
