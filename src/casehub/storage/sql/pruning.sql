-- name: candidates
SELECT number, id, seq, number IN (SELECT number FROM kept_cases) FROM cases AS old
WHERE tenant = $1 AND number > $2 AND updated_at < $3
    AND status IN ('COMPLETED', 'FAILED', 'CANCELLED')
    AND NOT EXISTS (SELECT 1 FROM jobs WHERE case_number = old.number)
    AND NOT EXISTS (
        SELECT 1 FROM cases
        WHERE id = old.parent AND status NOT IN ('COMPLETED', 'FAILED', 'CANCELLED')
    )
ORDER BY number LIMIT $4

-- name: mark
-- The mark lasts only for its transaction. A case that has changed since it was chosen, as by a
-- hold, does not get it.
UPDATE cases SET erased = 2 WHERE number = $1 AND seq = $2

-- name: marked
SELECT number FROM cases WHERE number BETWEEN $1 AND $2 AND erased = 2

-- name: drop_inbox
DELETE FROM inbox WHERE task_number IN (SELECT number FROM tasks WHERE case_number IN ({marked}))

-- name: drop_subjects
DELETE FROM subjects WHERE case_number IN ({marked})
    AND NOT EXISTS (SELECT 1 FROM precedents WHERE precedents.case_number = subjects.case_number)

-- name: drop_rows
DELETE FROM {table} WHERE case_number IN ({marked})

-- name: drop_cases
DELETE FROM cases WHERE number IN ({marked})

-- name: remaining
SELECT count(*) FROM cases WHERE id IN ({ids})
