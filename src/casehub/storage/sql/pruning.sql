-- name: candidates
SELECT number, id, seq, number IN (SELECT number FROM kept_cases) FROM cases AS old
WHERE tenant = $1 AND number > $2 AND updated_at < $3
    AND status IN ('COMPLETED', 'FAILED', 'CANCELLED')
    AND NOT EXISTS (SELECT 1 FROM jobs WHERE case_number = old.number)
    AND NOT EXISTS (SELECT 1 FROM receivers WHERE case_number = old.number)
    AND NOT EXISTS (SELECT 1 FROM tasks WHERE case_number = old.number AND closed IS NULL)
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

-- name: remaining
SELECT count(*) FROM cases WHERE id IN ({ids})
