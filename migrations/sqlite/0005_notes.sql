-- What a person or an agent asked to be remembered.
CREATE TABLE notes (
    -- Random.
    id BIGINT PRIMARY KEY,
    -- Its project is that of this place. Null for a note that every project has.
    place BIGINT,
    -- Where it was saved, as JSON and before any rule: a change of rules places it again.
    site TEXT,
    text TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    is_from_agent BOOLEAN NOT NULL,
    -- The agent's provider, if it is known.
    agent TEXT,
    token_name TEXT,
    -- An agent saved it, and no person has been shown it yet.
    is_new BOOLEAN NOT NULL
);
CREATE INDEX notes_by_place ON notes (place);
