-- What each session was seen to do. Made with its facts, and of their version.
CREATE TABLE observations (
    session BIGINT NOT NULL,
    kind BIGINT NOT NULL,
    -- A hash of what follows `place`.
    id BIGINT NOT NULL,
    -- Gives its project and device.
    place BIGINT NOT NULL,
    at BIGINT NOT NULL,
    step BIGINT NOT NULL,
    -- The key of the event that shows it.
    event BIGINT NOT NULL,
    tree TEXT,
    branch TEXT,
    -- JSON.
    body TEXT NOT NULL,
    PRIMARY KEY (session, kind, id)
);
CREATE INDEX observations_by_place ON observations (place, kind, at);

-- A decision, an instruction, an answer or a correction.
ALTER TABLE decisions ADD COLUMN kind BIGINT NOT NULL DEFAULT 0;
DROP INDEX decisions_by_place;
CREATE INDEX decisions_by_place ON decisions (place, kind, at);
CREATE INDEX forgotten_decisions ON decisions (place) WHERE is_forgotten;
