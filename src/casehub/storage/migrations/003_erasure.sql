ALTER TABLE cases ADD COLUMN held INTEGER NOT NULL DEFAULT 0;
CREATE INDEX cases_held ON cases (number) WHERE held = 1;

-- A hold also keeps a case's descendants, since they are part of its record.
CREATE VIEW kept_cases AS
WITH RECURSIVE kept (number, id) AS (
    SELECT number, id FROM cases WHERE held = 1
    UNION
    SELECT cases.number, cases.id FROM kept JOIN cases ON cases.parent = kept.id
)
SELECT number, id FROM kept;

-- Erasures that have begun and not finished. `stage` is the next step: `log`, `memory`, `scrub`.
-- The entity's name is needed to erase its memories, and goes before the file is scrubbed.
CREATE TABLE erasures (
    id TEXT PRIMARY KEY,
    tenant TEXT NOT NULL,
    entity ${bytes},
    stage TEXT NOT NULL
) ${clustered};
