-- name: set_caption
INSERT INTO captions (case_number, label, fields) SELECT number, $2, $3 FROM cases WHERE id = $1
ON CONFLICT (case_number) DO UPDATE SET label = excluded.label, fields = excluded.fields

-- name: drop_caption
DELETE FROM captions WHERE case_number = (SELECT number FROM cases WHERE id = $1)

-- name: add_term
INSERT INTO terms (case_number, tenant, name, term)
SELECT number, tenant, $2, $3 FROM cases WHERE id = $1

-- name: drop_terms
DELETE FROM terms WHERE case_number = (SELECT number FROM cases WHERE id = $1) AND name = $2

-- name: drop_all_terms
DELETE FROM terms WHERE case_number = (SELECT number FROM cases WHERE id = $1)

-- The next four also serve outside a commit. They do nothing unless the case is still at `seq`.

-- name: set_fault
INSERT INTO faults (case_number, tenant, fault, folded, cause)
SELECT number, tenant, $3, $4, $5 FROM cases WHERE id = $1 AND seq = $2 AND erased = 0
ON CONFLICT (case_number) DO UPDATE
SET fault = excluded.fault, folded = excluded.folded, cause = excluded.cause

-- name: drop_fault
DELETE FROM faults WHERE case_number = (SELECT number FROM cases WHERE id = $1 AND seq = $2)

-- name: add_child
INSERT INTO children (case_number, child, binding, key)
SELECT number, $3, $4, $5 FROM cases WHERE id = $1 AND seq = $2 AND erased = 0
ON CONFLICT DO NOTHING

-- name: mark_indexed
DELETE FROM unindexed WHERE case_number = (SELECT number FROM cases WHERE id = $1 AND seq = $2)

-- name: lock_case
-- traits: shares_rows
UPDATE cases SET seq = seq WHERE id = $1

-- name: unindexed_faults
SELECT id, seq, status FROM cases
WHERE tenant = $1 AND status IN ('FAULTED', 'SUSPENDED')
    AND (SELECT 1 FROM unindexed WHERE case_number = number) IS NOT NULL
LIMIT $2

-- name: unindexed_among
SELECT id, seq, status FROM cases
WHERE id IN ({ids}) AND (SELECT 1 FROM unindexed WHERE case_number = number) IS NOT NULL
