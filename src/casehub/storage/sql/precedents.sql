-- name: fill
-- traits: shares_rows
INSERT INTO shelves (shelf, filled, generation) VALUES ($1, 1, 0)
ON CONFLICT (shelf) DO UPDATE SET filled = shelves.filled + 1

-- name: retain
INSERT INTO precedents (
    case_number, case_id, tenant, domain, case_type, shelf, position, features, data
) VALUES (
    (SELECT number FROM cases WHERE id = $1), $1, $2, $3, $4, $5,
    (SELECT filled FROM shelves WHERE shelf = $5), $6, $7
)

-- name: drop_if_withheld
DELETE FROM precedents WHERE case_id = $1 AND case_id IN (SELECT id FROM withheld_cases)

-- name: revise
UPDATE precedents SET data = $2 WHERE case_id = $1 AND data IS NOT NULL

-- name: shelf
SELECT filled, generation FROM shelves WHERE shelf = $1

-- name: features
SELECT position, case_id, features FROM precedents
WHERE shelf = $1 AND position > $2 AND data IS NOT NULL ORDER BY position LIMIT $3

-- name: is_on
SELECT 1 FROM precedents WHERE shelf = $1 AND case_id = $2

-- name: by_cases
SELECT case_id, data FROM precedents WHERE case_id IN ({ids}) AND data IS NOT NULL
