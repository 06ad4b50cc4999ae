-- Apart from the new columns, whose lock would keep out readers while an index is built.

CREATE INDEX IF NOT EXISTS links_by_row ON links (row_hash) WHERE row_hash IS NOT NULL AND url_hash IS NULL;
