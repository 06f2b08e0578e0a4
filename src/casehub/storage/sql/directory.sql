-- name: by_start_key
SELECT id, start_digest FROM cases WHERE start_key = $1

-- name: by_prefix
SELECT id FROM cases WHERE id >= $1 AND id < $2 AND tenant || '' = $3 ORDER BY id LIMIT 2

-- name: number
SELECT number FROM cases WHERE id = $1 AND tenant || '' = $2

-- name: names
SELECT namespace, name FROM cases WHERE number = $1

-- name: listing
SELECT namespace, name, status, stalled, parent, seq, created_at, updated_at, held
FROM cases WHERE id = $1 AND tenant || '' = $2

-- name: about
-- The cases that name a subject, and all that descend from them.
WITH RECURSIVE about (number, id) AS (
    SELECT number, id FROM subjects JOIN cases ON number = case_number WHERE subject = $1
    UNION
    SELECT cases.number, cases.id FROM about JOIN cases ON cases.parent = about.id
)

-- name: under_cancellation
WITH RECURSIVE line (parent, status, erased) AS (
    SELECT parent, status, erased FROM cases WHERE id = $1
    UNION ALL
    SELECT cases.parent, cases.status, cases.erased FROM line JOIN cases ON cases.id = line.parent
)
SELECT 1 FROM line WHERE status = 'CANCELLED' AND erased = 0 LIMIT 1

-- name: under_erasure
WITH RECURSIVE line (parent, erased) AS (
    SELECT parent, erased FROM cases WHERE id = $2
    UNION ALL
    SELECT cases.parent, cases.erased FROM line JOIN cases ON cases.id = line.parent
)
SELECT 1 FROM erasures
WHERE tenant = $1 AND stage = 'log' AND EXISTS (SELECT 1 FROM line WHERE erased = 1)

-- name: add_subject
INSERT INTO subjects (subject, case_number) VALUES ($2, (SELECT number FROM cases WHERE id = $1))
ON CONFLICT DO NOTHING

-- name: rename
UPDATE cases SET namespace = $2, name = $3 WHERE id = $1

-- name: namespaces
SELECT DISTINCT namespace FROM cases WHERE tenant = $1 AND name = $2
