ALTER TABLE cases ADD COLUMN held INTEGER NOT NULL DEFAULT 0;

-- Erasures that have begun and not finished. `stage` is the next step: `log`, `memory`, `scrub`.
-- The entity's name is needed to erase its memories, and goes before the file is scrubbed.
CREATE TABLE erasures (
    id TEXT PRIMARY KEY,
    tenant TEXT NOT NULL,
    entity ${bytes},
    stage TEXT NOT NULL
) ${clustered};
