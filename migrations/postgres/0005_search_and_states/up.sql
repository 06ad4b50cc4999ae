-- A link's words without accents or apostrophes, and with text that has no spaces cut into pairs.
-- Empty where that only repeats `words`. NULL where an earlier release wrote the words.
ALTER TABLE links ADD COLUMN loose_words TEXT COLLATE "C";
CREATE INDEX links_by_loose_word ON links
    USING gin (array_to_tsvector(array_remove(string_to_array(loose_words, ' '), '')))
    WHERE loose_words <> '';

-- An edit by an earlier release changes `words` alone.
CREATE FUNCTION forget_loose_words() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN NEW.loose_words := NULL; RETURN NEW; END';
CREATE TRIGGER links_forget_loose_words BEFORE UPDATE OF words ON links FOR EACH ROW
    WHEN (OLD.words <> NEW.words AND OLD.loose_words = NEW.loose_words)
    EXECUTE FUNCTION forget_loose_words();

-- The next links that may need loose words and have none. SQL cannot work them out, so a node fills
-- them in.
CREATE INDEX links_lacking_loose_words ON links (id)
    WHERE loose_words IS NULL AND (words || key || coalesce(title, '') || url) ~ '[^ -&(-~]';
CREATE VIEW links_without_loose_words AS
    SELECT id FROM links
    WHERE loose_words IS NULL AND (words || key || coalesce(title, '') || url) ~ '[^ -&(-~]'
    ORDER BY id LIMIT 500;

-- The links that can be in a state other than active.
CREATE INDEX links_restricted ON links (id)
    WHERE disabled OR starts_at IS NOT NULL OR expires_at IS NOT NULL OR max_clicks IS NOT NULL;
