-- An index for "?q=", for a store in which one account has very many items.  It
-- slows every create that has an owner, so it is not there by default.  Run it
-- as the database's owner, after nginx has made the schema:
--
--     psql -v ON_ERROR_STOP=1 -f search.sql paste
--
-- Lists use it as soon as it has its name.  To undo:
--
--     DROP INDEX CONCURRENTLY paste.items_by_text;

CREATE EXTENSION IF NOT EXISTS pg_trgm;

DROP INDEX IF EXISTS paste.items_by_text_unfinished;

CREATE INDEX CONCURRENTLY items_by_text_unfinished ON paste.items USING gin (
    paste.folded(paste.searched_text(key, title, target, filename)) gin_trgm_ops)
    WHERE owner IS NOT NULL;

ALTER INDEX paste.items_by_text_unfinished RENAME TO items_by_text;
