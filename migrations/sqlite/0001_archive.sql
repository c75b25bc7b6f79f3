-- Times are microseconds since 1970, in UTC.

-- Where sessions happened. The id is a hash of the other columns.
CREATE TABLE places (
    id INTEGER PRIMARY KEY,
    project TEXT,
    -- A person or a rule chose the project, so it outranks the repository.
    is_pinned BOOLEAN NOT NULL,
    git_repo TEXT,
    repo_root TEXT,
    device_id TEXT
);

CREATE TABLE sessions (
    num INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    provider TEXT NOT NULL,
    own_id TEXT,
    parent_id TEXT,
    is_agent BOOLEAN NOT NULL,
    place BIGINT NOT NULL REFERENCES places (id),
    cwd TEXT,
    environment TEXT,
    source_path TEXT,
    started_at BIGINT NOT NULL,
    ended_at BIGINT NOT NULL,
    -- Shared by sessions that hold copies of the same records.
    family BIGINT,
    revision BIGINT NOT NULL,
    message_count BIGINT NOT NULL,
    user_turns BIGINT NOT NULL,
    is_trivial BOOLEAN NOT NULL,
    has_work BOOLEAN NOT NULL,
    is_hidden BOOLEAN NOT NULL,
    -- JSON: what no query filters on.
    details TEXT NOT NULL,
    summary_title TEXT,
    summary TEXT,
    summary_revision BIGINT,
    -- JSON: topic, outcome, bullets and tags.
    summary_details TEXT
);
CREATE INDEX sessions_by_time ON sessions (ended_at, is_agent, environment);
-- In the order of lists, and with all that counts read: the rows themselves are wide.
CREATE INDEX sessions_by_place
    ON sessions (place, is_agent, ended_at DESC, id, provider, environment, is_trivial, message_count);
CREATE INDEX sessions_by_folder ON sessions (cwd, place);
CREATE INDEX sessions_by_own_id ON sessions (own_id);
CREATE INDEX sessions_by_source ON sessions (source_path);
CREATE INDEX sessions_by_parent ON sessions (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX sessions_by_family ON sessions (family) WHERE family IS NOT NULL;

CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session BIGINT NOT NULL,
    part BIGINT NOT NULL,
    position BIGINT NOT NULL,
    -- Hashes of its identity and of its content.
    key BIGINT NOT NULL,
    digest BIGINT NOT NULL,
    kind BIGINT NOT NULL,
    at BIGINT NOT NULL,
    line BIGINT,
    is_inherited BOOLEAN NOT NULL,
    tool_name TEXT,
    -- Where the rest of it is, as JSON.
    pack BIGINT NOT NULL,
    start BIGINT NOT NULL,
    size BIGINT NOT NULL,
    -- The id again: SQLite cannot seek to (part, position, id), since the id is its row id.
    arrival BIGINT GENERATED ALWAYS AS (id) VIRTUAL
);
CREATE UNIQUE INDEX events_by_key ON events (session, key);
CREATE INDEX events_in_order ON events (session, part, position, arrival, kind);
CREATE INDEX events_by_arrival ON events (session, id);

-- The JSON of several events, compressed with zstd. The id is random.
CREATE TABLE packs (
    id BIGINT PRIMARY KEY,
    session BIGINT NOT NULL,
    -- The source block that was compressed against it.
    block BIGINT,
    body BLOB NOT NULL
);
CREATE INDEX packs_by_session ON packs (session, block);

-- Runs of a log's lines, numbered by line or, from clients that send none, by byte offset.
CREATE TABLE source_blocks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session BIGINT NOT NULL,
    part BIGINT NOT NULL,
    first BIGINT NOT NULL,
    last BIGINT NOT NULL,
    size BIGINT NOT NULL,
    -- The log was rewritten over these lines.
    is_superseded BOOLEAN NOT NULL,
    -- JSON: each line's number, unless they are consecutive.
    numbers TEXT,
    body BLOB NOT NULL
);
CREATE INDEX source_blocks_in_order ON source_blocks (session, part, last);

-- Derived from events, and worked out again when their version is old.
CREATE TABLE facts (
    session BIGINT PRIMARY KEY,
    version BIGINT NOT NULL,
    -- JSON, compressed with zstd.
    body BLOB NOT NULL
);
CREATE INDEX facts_by_version ON facts (version);

-- Counts by quarter of an hour. Messages are under the empty model.
CREATE TABLE activity (
    session BIGINT NOT NULL,
    slot BIGINT NOT NULL,
    model TEXT NOT NULL,
    messages BIGINT NOT NULL,
    prompts BIGINT NOT NULL,
    input BIGINT NOT NULL,
    output BIGINT NOT NULL,
    cache_read BIGINT NOT NULL,
    cache_creation BIGINT NOT NULL,
    reasoning BIGINT NOT NULL,
    PRIMARY KEY (session, slot, model)
) WITHOUT ROWID;

CREATE TABLE decisions (
    id BIGINT PRIMARY KEY,
    session BIGINT NOT NULL,
    place BIGINT NOT NULL,
    at BIGINT NOT NULL,
    is_from_model BOOLEAN NOT NULL,
    is_forgotten BOOLEAN NOT NULL,
    subject TEXT NOT NULL,
    decision TEXT NOT NULL,
    reason TEXT
);
CREATE INDEX decisions_by_place ON decisions (place, at);
CREATE INDEX decisions_by_session ON decisions (session);

-- Hashes of the records by which a fork finds the sessions that it shares history with.
CREATE TABLE anchors (
    hash BIGINT NOT NULL,
    session BIGINT NOT NULL,
    PRIMARY KEY (hash, session)
) WITHOUT ROWID;

-- One for each chunk of a session's prose.
CREATE TABLE vectors (
    session BIGINT NOT NULL,
    -- A hash of the model's name, the event and the chunk's text.
    digest BIGINT NOT NULL,
    -- 0 for the summary.
    event BIGINT NOT NULL,
    model TEXT NOT NULL,
    -- A signed byte for each dimension.
    vector BLOB NOT NULL,
    PRIMARY KEY (session, digest)
);

-- What each session's vectors were made from.
CREATE TABLE embedded (
    session BIGINT PRIMARY KEY,
    model TEXT NOT NULL,
    -- Random, and new whenever its vectors change.
    stamp BIGINT NOT NULL,
    -- Null until all of the session is embedded.
    revision BIGINT,
    summary_revision BIGINT,
    -- The mean of its vectors, which is what the session as a whole is about.
    mean BLOB NOT NULL
);

-- What the search index follows.
CREATE TABLE feed (
    seq INTEGER PRIMARY KEY,
    -- Random, so that an index can tell this history from another of the same length.
    stamp BIGINT NOT NULL,
    session BIGINT NOT NULL,
    kind BIGINT NOT NULL,
    first_event BIGINT NOT NULL,
    last_event BIGINT NOT NULL
);

CREATE TABLE counters (
    name TEXT PRIMARY KEY,
    value BIGINT NOT NULL
);

CREATE TABLE jobs (
    kind TEXT NOT NULL,
    -- A session, or a digest's day.
    subject BIGINT NOT NULL,
    priority BIGINT NOT NULL,
    state TEXT NOT NULL DEFAULT 'waiting',
    is_asked BOOLEAN NOT NULL DEFAULT FALSE,
    due_at BIGINT NOT NULL,
    leased_until BIGINT NOT NULL DEFAULT 0,
    -- Random, and known only to the worker that holds the lease.
    lease BIGINT,
    attempts BIGINT NOT NULL DEFAULT 0,
    error TEXT,
    PRIMARY KEY (kind, subject)
);
CREATE INDEX jobs_by_priority ON jobs (kind, state, priority);
CREATE INDEX jobs_with_errors ON jobs (priority) WHERE error IS NOT NULL;

CREATE TABLE checkpoints (
    log BIGINT PRIMARY KEY,
    session BIGINT,
    stamp BIGINT NOT NULL,
    state TEXT
);

-- Hashes of the ids of deleted sessions, whose later uploads are dropped.
CREATE TABLE tombstones (
    hash BIGINT PRIMARY KEY
);

CREATE TABLE tokens (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    scopes TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT
);

CREATE TABLE devices (
    device_id TEXT PRIMARY KEY,
    last_seen_at BIGINT NOT NULL
);
