-- name: finish
-- traits: ends_job
DELETE FROM jobs WHERE case_number = (SELECT number FROM cases WHERE id = $1) AND name = $2

-- name: postpone
UPDATE jobs SET due = $3, failures = $4, error = $5, set_at = $6, deaths = 0, strikes = 0
WHERE case_number = (SELECT number FROM cases WHERE id = $1) AND name = $2

-- name: revive
-- A sub-case's report is stored under the sub-case, but it is the parent that waits for it.
UPDATE jobs SET due = $2, set_at = NULL, failures = 0
WHERE case_number IN (
    SELECT number FROM cases WHERE id = $1 UNION SELECT number FROM cases WHERE parent = $1
) AND (name LIKE 'report/%' OR case_number = (SELECT number FROM cases WHERE id = $1))
    AND failures > 0

-- name: count_deaths
UPDATE jobs SET deaths = $3, strikes = $4
WHERE case_number = (SELECT number FROM cases WHERE id = $1) AND name = $2

-- name: set_after
SELECT cases.tenant, id, jobs.name, address, due, failures FROM jobs CROSS JOIN cases
WHERE set_at > $1 AND number = case_number LIMIT $2

-- name: keep_time
UPDATE jobs SET set_at = $3
WHERE case_number = (SELECT number FROM cases WHERE id = $1) AND name = $2

-- name: keep_pause
UPDATE jobs SET due = due - set_at + $3, set_at = $3
WHERE case_number = (SELECT number FROM cases WHERE id = $1) AND name = $2 AND set_at > $3

-- name: of_case
SELECT id, jobs.name, address, due, failures, error FROM cases CROSS JOIN jobs
WHERE id = $1 AND case_number = number

-- name: of_family
WITH RECURSIVE family (number, id) AS (
    SELECT number, id FROM cases WHERE id = $1
    UNION ALL
    SELECT cases.number, cases.id FROM family JOIN cases ON cases.parent = family.id
)
SELECT id, name, address, due, failures, error FROM family CROSS JOIN jobs
WHERE case_number = number

-- name: next_address
SELECT min(address) FROM jobs WHERE address > $1

-- name: at_address
SELECT cases.tenant, id, jobs.name, address, due, failures FROM jobs CROSS JOIN cases
WHERE address = $1 AND due IS NOT NULL AND number = case_number LIMIT $2

-- name: counts
SELECT address, count(due), count(*) - count(due) FROM jobs GROUP BY address

-- name: counts_of_tenant
SELECT address, count(CASE WHEN due <= $2 THEN 1 END), count(CASE WHEN due > $2 THEN 1 END),
    count(*) - count(due)
FROM jobs CROSS JOIN cases WHERE number = case_number AND cases.tenant = $1 GROUP BY address
