-- A link's words without accents or apostrophes, and with text that has no spaces cut into pairs.
-- Empty where that only repeats `words`. NULL where an earlier release wrote the words.
ALTER TABLE links ADD COLUMN loose_words TEXT COLLATE "C";

-- An edit by an earlier release changes `words` alone.
CREATE FUNCTION forget_loose_words() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN NEW.loose_words := NULL; RETURN NEW; END';
CREATE TRIGGER links_forget_loose_words BEFORE UPDATE OF words ON links FOR EACH ROW
    WHEN (OLD.words <> NEW.words AND OLD.loose_words = NEW.loose_words)
    EXECUTE FUNCTION forget_loose_words();

-- The next links that may need loose words and have none. SQL cannot work them out, so a node fills
-- them in.
CREATE VIEW links_without_loose_words AS
    SELECT id FROM links
    WHERE loose_words IS NULL AND (words || key || coalesce(title, '') || url) ~ '[^ -&(-~]'
    ORDER BY id LIMIT 500;
