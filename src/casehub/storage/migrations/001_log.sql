-- Times are microseconds since 1970. Flags are 0 or 1. JSON is stored as bytes.

-- One row. The epoch rises when what processes have cached no longer holds: when the roster
-- changes, and after an erasure. A commit names the epoch that it was decided in.
CREATE TABLE epoch (epoch BIGINT NOT NULL);
INSERT INTO epoch VALUES (1);

CREATE TABLE definitions (
    hash TEXT PRIMARY KEY,
    file ${bytes} NOT NULL,
    source ${bytes} NOT NULL
);

-- `offers` is a worker's capability, and empty for anything else.
CREATE TABLE roster (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    offers TEXT NOT NULL,
    observes TEXT NOT NULL,
    rank BIGINT NOT NULL,
    PRIMARY KEY (kind, name, offers)
) ${clustered};

-- Ids are random, so that a prefix names a case. Other tables go by `number`, which keeps the rows
-- of cases that run at the same time on the same pages.
CREATE TABLE cases (
    number ${serial},
    id TEXT NOT NULL UNIQUE,
    tenant TEXT NOT NULL,
    namespace TEXT NOT NULL,
    name TEXT NOT NULL,
    seq BIGINT NOT NULL,
    status TEXT NOT NULL,
    stalled INTEGER NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    parent TEXT,
    start_key TEXT,
    start_digest TEXT,
    has_recalls INTEGER NOT NULL,
    erased INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX cases_by_name ON cases (tenant, name, number);
CREATE INDEX cases_by_tenant ON cases (tenant, number);
CREATE INDEX cases_by_status ON cases (tenant, status, number);
CREATE INDEX cases_stalled ON cases (tenant, number) WHERE stalled = 1;
CREATE INDEX cases_by_parent ON cases (parent) WHERE parent IS NOT NULL;
CREATE UNIQUE INDEX cases_by_start_key ON cases (start_key) WHERE start_key IS NOT NULL;

-- A row holds the events of one commit, and `seq` is that of the last. `outline` lists each one's
-- type, binding and changed panels. `data` lists the rest, and is null once the case is erased.
CREATE TABLE commits (
    position ${serial},
    case_number BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    at BIGINT NOT NULL,
    outline ${bytes} NOT NULL,
    data ${bytes}
);
CREATE UNIQUE INDEX commits_by_case ON commits (case_number, seq);

CREATE TABLE snapshots (
    case_number BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    format INTEGER NOT NULL,
    data ${bytes} NOT NULL,
    PRIMARY KEY (case_number, seq)
);

-- What a case recalled at its start, apart from its log so that each piece can be erased.
-- `kind` is a key of the episodic panel. `source` is an entity's digest or a precedent's case id.
CREATE TABLE recalls (
    case_number BIGINT NOT NULL,
    ordinal INTEGER NOT NULL,
    kind TEXT NOT NULL,
    source TEXT NOT NULL,
    data ${bytes} NOT NULL,
    PRIMARY KEY (case_number, ordinal)
);
CREATE INDEX recalls_by_source ON recalls (source);

-- `subject` is the digest of a tenant and an entity.
CREATE TABLE subjects (
    subject TEXT NOT NULL,
    case_number BIGINT NOT NULL,
    PRIMARY KEY (subject, case_number)
) ${clustered};
CREATE INDEX subjects_by_case ON subjects (case_number);

-- Digests of a caller's key, and of what it was used with.
CREATE TABLE command_keys (
    case_number BIGINT NOT NULL,
    key TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (case_number, key)
) ${clustered};

-- A closed task keeps its row, so that its id never comes to name another.
CREATE TABLE tasks (
    number ${serial},
    id TEXT NOT NULL UNIQUE,
    case_number BIGINT NOT NULL,
    item BIGINT NOT NULL,
    closed ${bytes}
);
CREATE INDEX tasks_by_case ON tasks (case_number);

-- Open tasks, once for each audience to which they are offered.
CREATE TABLE inbox (
    tenant TEXT NOT NULL,
    audience TEXT NOT NULL,
    task_number BIGINT NOT NULL,
    PRIMARY KEY (tenant, audience, task_number)
) ${clustered};
CREATE INDEX inbox_by_task ON inbox (task_number);

-- A parked job has no due time.
CREATE TABLE jobs (
    case_number BIGINT NOT NULL,
    name TEXT NOT NULL,
    address TEXT NOT NULL,
    due BIGINT,
    failures INTEGER NOT NULL DEFAULT 0,
    error ${bytes},
    PRIMARY KEY (case_number, name)
) ${clustered};
CREATE INDEX jobs_by_address ON jobs (address, due);
