-- Worked out from places and merges, by the resolver in src/project.
CREATE TABLE projects (
    -- Random.
    id BIGINT PRIMARY KEY,
    -- Tells it from every other project.
    name TEXT NOT NULL
);

-- Null for a place with neither name nor remote, and until the resolver has seen it.
ALTER TABLE places ADD COLUMN project_id BIGINT;
-- What tells a repository that was moved, or replaced by another.
ALTER TABLE places ADD COLUMN first_commit TEXT;
ALTER TABLE places ADD COLUMN repo_instance TEXT;
-- Where the repository's root is unknown, or only inferred.
ALTER TABLE places ADD COLUMN folder TEXT;
ALTER TABLE places ADD COLUMN worktree_of TEXT;
CREATE INDEX places_by_project ON places (project_id);

-- Hashes of the names, remotes and folders by which places find each other.
CREATE TABLE marks (
    mark BIGINT NOT NULL,
    place BIGINT NOT NULL,
    PRIMARY KEY (mark, place)
) WITHOUT ROWID;
CREATE INDEX marks_by_place ON marks (place);

-- What a person joined: the places whose marks share a tie are one project.
CREATE TABLE merges (
    mark BIGINT PRIMARY KEY,
    tie BIGINT NOT NULL,
    -- The mark of the name that the project keeps.
    name BIGINT
);
CREATE INDEX merges_by_tie ON merges (tie);

-- Earlier sessions are given their folders in the background.
INSERT INTO counters (name, value) SELECT 'places_lack_folders', 1 WHERE EXISTS (SELECT 1 FROM sessions);
