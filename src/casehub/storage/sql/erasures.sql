-- name: begin
INSERT INTO erasures (id, tenant, entity, stage) VALUES ($1, $2, $3, $4)

-- name: advance
UPDATE erasures SET stage = $2, entity = $3 WHERE id = $1 AND stage < $2

-- name: finish
-- A tenant's latest stays, without its entity, so that its rows are never as they were before.
UPDATE erasures SET stage = 'through', entity = NULL WHERE id = $1

-- name: drop_earlier
DELETE FROM erasures
WHERE stage = 'through' AND id <> $1 AND tenant = (SELECT tenant FROM erasures WHERE id = $1)

-- name: unfinished
SELECT id, tenant, entity, stage FROM erasures WHERE stage <> 'through'

-- name: stages
SELECT id, stage FROM erasures WHERE tenant = $1 ORDER BY id

-- name: erased_among
SELECT id, '' FROM cases WHERE id IN ({ids}) AND erased = 1
UNION ALL
SELECT id, subject FROM withheld_cases WHERE id IN ({ids})

-- The statements that begin with `{about}` are about one subject's cases and their descendants.

-- name: cases
{about}
SELECT cases.id, cases.number IN (SELECT number FROM kept_cases), erased
FROM about JOIN cases ON cases.number = about.number
ORDER BY cases.number

-- name: precedents
-- A pruned case leaves its precedent, and its subjects with it. A hold keeps no precedent.
{about}
SELECT case_id, shelf FROM precedents
WHERE data IS NOT NULL
    AND case_number IN (
        SELECT number FROM about UNION SELECT case_number FROM subjects WHERE subject = $1
    )

-- name: memory_jobs
{about}
SELECT cases.id, jobs.name, erased FROM about
JOIN cases ON cases.number = about.number JOIN jobs ON case_number = about.number
WHERE address = 'memory'

-- name: copies
SELECT id, number IN (SELECT number FROM kept_cases) FROM recalls JOIN cases ON number = case_number
WHERE source = $1

-- name: trust
SELECT count(*) FROM trust WHERE tenant = $1 AND worker = $2

-- name: blank_precedents
SELECT case_id, domain, case_type FROM precedents WHERE tenant = $1 AND data IS NULL

-- name: erasable_copies
-- A condition. A suggestion is made of precedents, and so goes with any of them.
case_number IN (SELECT case_number FROM recalls WHERE source = $1)
AND case_number NOT IN (SELECT number FROM kept_cases)
AND (source = $1 OR kind = 'suggestion' AND case_number IN (
    SELECT case_number FROM recalls WHERE source = $1 AND kind = 'precedents'
))

-- name: uncount_copies
UPDATE cases SET recalls_erased = 1, recall_count = recall_count - (
    SELECT count(*) FROM recalls WHERE case_number = cases.number AND {erasable}
) WHERE number IN (SELECT case_number FROM recalls WHERE {erasable})

-- name: drop_copies
-- The rows are chosen first, since the condition reads rows that go.
DELETE FROM recalls
WHERE (case_number, ordinal) IN (SELECT case_number, ordinal FROM recalls WHERE {erasable})

-- name: retag_copies
-- Copies that a hold keeps outlive their precedent, and a later erasure has to find them.
UPDATE recalls SET source = $2 WHERE source = $1

-- name: blank_precedent
UPDATE precedents SET features = NULL, data = NULL WHERE case_id = $1

-- name: drop_precedent
DELETE FROM precedents WHERE case_id = $1

-- name: next_generation
UPDATE shelves SET generation = generation + 1 WHERE shelf = $1

-- name: drop_trust
DELETE FROM trust WHERE tenant = $1 AND worker = $2

-- name: withhold
-- A tombstone's row counts for its descendants.
UPDATE subjects SET erased = 1
WHERE subject = $1 AND (
    case_number IN (SELECT number FROM kept_cases)
    OR EXISTS (SELECT 1 FROM cases WHERE number = case_number AND cases.erased = 1)
)

-- name: drop_subject
DELETE FROM subjects
WHERE subject = $1
    AND NOT EXISTS (SELECT 1 FROM cases WHERE number = case_number AND cases.erased = 0)

-- The rest are about one case, by its id.

-- name: set_held
UPDATE cases SET held = $2 WHERE id = $1

-- name: inherit_subjects
-- Gives a case the subjects of its ancestors, for when their rows go.
INSERT INTO subjects (subject, case_number, erased)
WITH RECURSIVE line (number, parent) AS (
    SELECT number, parent FROM cases WHERE id = $1
    UNION ALL
    SELECT cases.number, cases.parent FROM line JOIN cases ON cases.id = line.parent
)
SELECT subject, (SELECT number FROM cases WHERE id = $1), max(erased)
FROM line JOIN subjects ON case_number = line.number GROUP BY subject
ON CONFLICT DO NOTHING

-- name: pass_subjects_to_children
INSERT INTO subjects (subject, case_number, erased)
SELECT subject, child.number, subjects.erased FROM cases AS child, subjects
WHERE child.parent = $1 AND case_number = (SELECT number FROM cases WHERE id = $1)
ON CONFLICT DO NOTHING

-- name: drop_subjects
DELETE FROM subjects WHERE case_number = (SELECT number FROM cases WHERE id = $1)

-- name: number
SELECT number FROM cases WHERE id = $1

-- name: number_unless_held
SELECT number FROM cases WHERE id = $1 AND held = 0

-- name: cancel
UPDATE cases SET status = 'CANCELLED', stalled = 0
WHERE id = $1 AND held = 0 AND status NOT IN ('COMPLETED', 'FAILED', 'CANCELLED')

-- name: hurry_jobs
UPDATE jobs SET due = $2, set_at = NULL, error = NULL
WHERE case_number = (SELECT number FROM cases WHERE id = $1)
