-- name: shares
-- The tenants that have jobs at each of some addresses. Jobs are in order only within one share.
-- It hops through the index, past long queues.
shares (address, tenant) AS (
    SELECT value, (SELECT min(tenant) FROM jobs WHERE address = value) FROM json_each($1)
    UNION ALL
    SELECT address, (
        SELECT min(tenant) FROM jobs WHERE address = shares.address AND tenant > shares.tenant
    ) FROM shares WHERE tenant IS NOT NULL
)

-- name: survey
-- Each tenant's earliest job.
WITH RECURSIVE {shares}
SELECT tenant, due FROM (
    SELECT tenant, (
        SELECT min(due) FROM jobs WHERE address = shares.address AND tenant = shares.tenant
    ) AS due FROM shares
) WHERE due IS NOT NULL

-- name: of_tenant
-- The oldest that are due at once, the oldest whose time has come, and the next to come.
SELECT cases.tenant, id, found.name, address, due, failures, deaths, strikes FROM (
    SELECT * FROM (
        SELECT * FROM jobs WHERE address = $1 AND tenant = $2 AND due < 0 ORDER BY due LIMIT $4
    ) UNION ALL SELECT * FROM (
        SELECT * FROM jobs WHERE address = $1 AND tenant = $2 AND due BETWEEN 0 AND $3
        ORDER BY due LIMIT $4
    ) UNION ALL SELECT * FROM (
        SELECT * FROM jobs WHERE address = $1 AND tenant = $2 AND due > $3 ORDER BY due LIMIT 1
    )
) AS found CROSS JOIN cases WHERE number = case_number

-- name: suspect
-- Nothing records which jobs a process has begun. These are the ones that it would have.
UPDATE jobs SET deaths = 1 WHERE deaths = 0 AND (case_number, name) IN (
    SELECT case_number, name FROM jobs WHERE address = $1 AND due <= $2
    ORDER BY row_number() OVER (PARTITION BY tenant, due < 0 ORDER BY due) LIMIT $3
)

-- name: due_jobs
WITH RECURSIVE {shares}
SELECT case_number, name FROM shares CROSS JOIN jobs USING (address, tenant) WHERE due <= $2 LIMIT $3

-- name: next_due
WITH RECURSIVE {shares}
SELECT min((
    SELECT min(due) FROM jobs WHERE address = shares.address AND tenant = shares.tenant AND due > $2
)) FROM shares
