-- name: add
-- Rows are written last and in one order, so they are shared without taking turns.
INSERT INTO trust (tenant, capability, worker, good, bad, observations) {sums}
ON CONFLICT (tenant, capability, worker) DO UPDATE SET
    good = trust.good + excluded.good,
    bad = trust.bad + excluded.bad,
    observations = trust.observations + excluded.observations

-- name: one_sum
VALUES ($1, $2, $3, $4, $5, $6)

-- name: of_tenant
SELECT worker, capability, good, bad, observations FROM trust WHERE tenant = $1
ORDER BY capability, worker

-- name: load
SELECT count(*) FROM (SELECT 1 FROM jobs WHERE address = $1 LIMIT 1000) AS waiting
