-- A case is *troubled* if it needs attention on its own account. `{absent}` lists the addresses of
-- workers that no process has. Probes and sources are as in search.sql.

-- name: has_parked_job
(SELECT 1 FROM jobs WHERE case_number = cases.number AND due IS NULL LIMIT 1) IS NOT NULL

-- name: lacks_worker
(
    SELECT 1 FROM jobs WHERE case_number = cases.number AND address || '' IN ({absent}) LIMIT 1
) IS NOT NULL

-- name: is_troubled
cases.erased = 0
AND (cases.status = 'FAULTED' OR cases.stalled = 1 OR {has_parked_job} OR {lacks_worker})

-- name: has_troubled_descendant
CASE WHEN (SELECT 1 FROM cases AS child WHERE child.parent = cases.id LIMIT 1) IS NOT NULL THEN (
    WITH RECURSIVE family AS (
        SELECT number, id, status, stalled, erased FROM cases AS child WHERE child.parent = cases.id
        UNION ALL
        SELECT child.number, child.id, child.status, child.stalled, child.erased
        FROM family JOIN cases AS child ON child.parent = family.id
    )
    SELECT 1 FROM family AS cases WHERE {is_troubled} LIMIT 1
) END IS NOT NULL

-- name: needs_attention
cases.erased = 0 AND ({is_troubled} OR {has_troubled_descendant})

-- name: newest_troubled
-- Up to `$3` of each kind, which is sure to include the newest `$3` of all.
-- No index has an address's jobs in order, so checking their tenant costs a lookup for every one.
-- With `$4` that is left to the caller, which has only a window of them to check.
SELECT number, parent FROM (
    SELECT number, parent FROM cases WHERE tenant = $1 AND status = 'FAULTED' AND number < $2
    ORDER BY number DESC LIMIT (SELECT CAST($3 AS BIGINT))
) AS faulted
UNION
SELECT number, parent FROM (
    SELECT number, parent FROM cases WHERE tenant = $1 AND stalled = 1 AND number < $2
    ORDER BY number DESC LIMIT (SELECT CAST($3 AS BIGINT))
) AS stalled
UNION
SELECT case_number, (SELECT parent FROM cases WHERE number = case_number) FROM (
    SELECT DISTINCT case_number FROM jobs WHERE due IS NULL AND case_number < $2 AND {is_tenants}
    ORDER BY case_number DESC LIMIT (SELECT CAST($3 AS BIGINT))
) AS parked
UNION
SELECT found, (SELECT parent FROM cases WHERE number = found) FROM (
    SELECT DISTINCT case_number + 0 AS found FROM jobs
    WHERE address IN ({absent}) AND case_number + 0 < $2 AND ($4 = 1 OR {is_tenants})
    ORDER BY found DESC LIMIT (SELECT CAST($3 AS BIGINT))
) AS unserved
ORDER BY 1 DESC LIMIT $3

-- name: is_tenants
(SELECT cases.tenant FROM cases WHERE number = case_number AND erased = 0) = $1

-- name: ancestors
WITH RECURSIVE line (number, parent, erased) AS (
    SELECT number, parent, erased FROM cases WHERE id IN ({ids})
    UNION
    SELECT cases.number, cases.parent, cases.erased FROM line JOIN cases ON cases.id = line.parent
)
SELECT number FROM line WHERE erased = 0
