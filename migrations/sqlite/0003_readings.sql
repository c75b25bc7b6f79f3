-- The turn that it is part of was rewound, or left on another branch of the conversation.
ALTER TABLE events ADD COLUMN is_undone BOOLEAN NOT NULL DEFAULT FALSE;

-- The version of the connectors that read its source lines. Those of an old one are read again.
ALTER TABLE sessions ADD COLUMN reading BIGINT NOT NULL DEFAULT 0;
CREATE INDEX sessions_by_reading ON sessions (reading);

-- A scan compares every log's fingerprint, and has no use for the states beside them.
CREATE INDEX checkpoint_fingerprints ON checkpoints (log, stamp);
