-- Weights halve every 90 days. Each is stored as it would be on 1 January 2026, so that adding
-- an outcome is plain addition.
CREATE TABLE trust (
    tenant TEXT NOT NULL,
    capability TEXT NOT NULL,
    worker TEXT NOT NULL,
    good DOUBLE PRECISION NOT NULL,
    bad DOUBLE PRECISION NOT NULL,
    observations DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (tenant, capability, worker)
) ${clustered};

-- A shelf holds the precedents of one tenant, domain and case type. `filled` numbers them in the
-- order of their commits, so that a process can read just the new ones. `generation` rises when
-- some are erased.
CREATE TABLE shelves (
    shelf TEXT PRIMARY KEY,
    filled BIGINT NOT NULL,
    generation BIGINT NOT NULL
) ${clustered};

-- `features` and `data` are null from a precedent's erasure until its copy in memory has gone too.
CREATE TABLE precedents (
    case_number BIGINT PRIMARY KEY,
    case_id TEXT NOT NULL UNIQUE,
    tenant TEXT NOT NULL,
    domain TEXT NOT NULL,
    case_type TEXT NOT NULL,
    shelf TEXT NOT NULL,
    position BIGINT NOT NULL,
    features ${bytes},
    data ${bytes}
);
CREATE INDEX precedents_by_shelf ON precedents (shelf, position);
CREATE INDEX precedents_erased ON precedents (tenant) WHERE data IS NULL;
