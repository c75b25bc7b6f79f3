-- Some of its stored text failed its check, and has not been found whole since.
ALTER TABLE sessions ADD COLUMN is_damaged BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX damaged_sessions ON sessions (num) WHERE is_damaged;

-- Of a superseded block: which rewriting of its log replaced it, counted from 1; 0 if unknown.
ALTER TABLE source_blocks ADD COLUMN rewrite BIGINT NOT NULL DEFAULT 0;

-- Earlier source blocks are given checksums in the background.
INSERT INTO counters (name, value) SELECT 'blocks_lack_checksums', 1 WHERE EXISTS (SELECT 1 FROM sessions);

-- The version of the rules, and how many banned strings, all of it has been redacted with.
ALTER TABLE sessions ADD COLUMN rules_version BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN bans_applied BIGINT NOT NULL DEFAULT 0;
CREATE INDEX sessions_by_redaction ON sessions (rules_version, bans_applied);

-- What recognises each string that a person had removed. Rows are only ever added.
CREATE TABLE bans (
    -- SHA-256 of the salt and the string.
    hash BLOB PRIMARY KEY,
    salt BIGINT NOT NULL,
    length BIGINT NOT NULL,
    -- 16 bits of a hash of its first bytes.
    tag BIGINT NOT NULL
);

-- What turns away a deleted session of this log.
ALTER TABLE checkpoints ADD COLUMN tombstone BIGINT;
CREATE INDEX checkpoints_of_deleted ON checkpoints (tombstone) WHERE tombstone IS NOT NULL;
