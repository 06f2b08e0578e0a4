-- `{cases}` selects the numbers of some cases, and `{rows}` is true of their rows in `{table}`.

-- name: by_case_number
case_number IN ({cases})

-- name: by_number
number IN ({cases})

-- name: by_task
task_number IN (SELECT number FROM tasks WHERE case_number IN ({cases}))

-- name: delete
DELETE FROM {table} WHERE {rows}

-- name: keep_outlines
-- The data's part of the checksum goes too, since it would confirm a guess at the data.
UPDATE commits SET data = NULL, checksum = checksum & 65535 WHERE {rows}

-- name: keep_memory_jobs
-- They find nothing to write. Once they have gone, no write is in flight.
DELETE FROM jobs WHERE {rows} AND address <> 'memory'

-- name: keep_tombstone
UPDATE cases SET erased = 1, start_digest = NULL, has_recalls = 0, recall_count = NULL WHERE {rows}

-- name: keep_for_precedents
-- An erasure finds a pruned case's precedent by them.
DELETE FROM subjects WHERE {rows}
    AND NOT EXISTS (SELECT 1 FROM precedents WHERE precedents.case_number = subjects.case_number)
