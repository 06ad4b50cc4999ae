-- Apart from the new columns, whose lock would keep out readers while an index is built.

CREATE INDEX IF NOT EXISTS links_by_loose_word ON links
    USING gin (array_to_tsvector(array_remove(string_to_array(loose_words, ' '), '')))
    WHERE loose_words <> '';

CREATE INDEX IF NOT EXISTS links_lacking_loose_words ON links (id)
    WHERE loose_words IS NULL AND (words || key || coalesce(title, '') || url) ~ '[^ -&(-~]';

-- The links that can be in a state other than active.
CREATE INDEX IF NOT EXISTS links_restricted ON links (id)
    WHERE disabled OR starts_at IS NOT NULL OR expires_at IS NOT NULL OR max_clicks IS NOT NULL;
