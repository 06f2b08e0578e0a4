-- name: fill
-- traits: shares_rows
INSERT INTO shelves (shelf, filled, generation) VALUES ($1, 1, 0)
ON CONFLICT (shelf) DO UPDATE SET filled = shelves.filled + 1

-- name: retain
INSERT INTO precedents (
    case_number, case_id, tenant, domain, case_type, shelf, position, features, data,
    suggested, agreed, echo
) VALUES (
    (SELECT number FROM cases WHERE id = $1), $1, $2, $3, $4, $5,
    (SELECT filled FROM shelves WHERE shelf = $5), $6, $7, $8, $9, $10
)

-- name: drop_if_withheld
DELETE FROM precedents WHERE case_id = $1 AND case_id IN (SELECT id FROM withheld_cases)

-- name: revise
UPDATE precedents SET data = $2, suggested = $3, agreed = $4, echo = $5
WHERE case_id = $1 AND data IS NOT NULL

-- name: note_revision
-- traits: shares_rows
-- It uses up a position, by which every process sees that its model of the shelf is out of date.
UPDATE shelves SET filled = filled + 1
WHERE shelf = (SELECT shelf FROM precedents WHERE case_id = $1)

-- name: shelf
SELECT filled, generation FROM shelves WHERE shelf = $1

-- name: features
-- Precedents of one transaction can share a position, so a page is a range of positions.
SELECT case_id, features FROM precedents
WHERE shelf = $1 AND position > $2 AND position <= $3 AND data IS NOT NULL
ORDER BY position, case_number

-- name: rows
SELECT case_id, CASE WHEN echo = 0 THEN data END, suggested, agreed FROM precedents
WHERE shelf = $1 AND position > $2 AND position <= $3 AND data IS NOT NULL
ORDER BY position DESC, case_number DESC

-- name: checked
SELECT count(*), coalesce(sum(agreed), 0) FROM precedents
WHERE shelf = $1 AND suggested >= $2 AND suggested < $3 AND agreed IS NOT NULL AND data IS NOT NULL

-- name: is_on
SELECT 1 FROM precedents WHERE shelf = $1 AND case_id = $2

-- name: by_cases
SELECT case_id, data FROM precedents WHERE case_id IN ({ids}) AND data IS NOT NULL
