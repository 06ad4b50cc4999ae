-- Apart from the new columns, whose lock would keep out readers while an index is built.

CREATE INDEX IF NOT EXISTS links_by_maker ON links (created_by, created_at) WHERE created_by IS NOT NULL;
