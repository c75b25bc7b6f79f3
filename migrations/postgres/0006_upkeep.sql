-- Some of its stored text failed its check, and has not been found whole since.
ALTER TABLE sessions ADD COLUMN is_damaged BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX damaged_sessions ON sessions (num) WHERE is_damaged;

-- Of a superseded block: which rewriting of its log replaced it, counted from 1; 0 if unknown.
ALTER TABLE source_blocks ADD COLUMN rewrite BIGINT NOT NULL DEFAULT 0;

-- Earlier source blocks are given checksums in the background.
INSERT INTO counters (name, value) SELECT 'blocks_lack_checksums', 1 WHERE EXISTS (SELECT 1 FROM sessions);
