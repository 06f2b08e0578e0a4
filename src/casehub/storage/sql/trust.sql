-- name: add
-- Rows are written last and in one order, so they are shared without taking turns.
INSERT INTO trust (tenant, capability, worker, good, bad, observations, unit) {sums}
ON CONFLICT (tenant, capability, worker) DO UPDATE SET
    good = CASE WHEN trust.good * {kept} + excluded.good > excluded.unit / 1e9
        THEN trust.good * {kept} + excluded.good ELSE 0 END,
    bad = CASE WHEN trust.bad * {kept} + excluded.bad > excluded.unit / 1e9
        THEN trust.bad * {kept} + excluded.bad ELSE 0 END,
    observations = trust.observations + excluded.observations

-- name: kept
-- The part of the past that stays. Against a bad outcome, a record of over 100 observations weighs
-- as 50 outcomes. `add` rounds what has all but gone to 0, since PostgreSQL refuses an underflow.
CASE WHEN excluded.bad > 0
    AND trust.observations > 100.5 * excluded.unit AND trust.good + trust.bad > 50 * excluded.unit
THEN 50 * excluded.unit / (trust.good + trust.bad) ELSE 1 END

-- name: one_sum
VALUES ($1, $2, $3, $4, $5, $6, $7)

-- name: of_tenant
SELECT worker, capability, good, bad, observations FROM trust WHERE tenant = $1
ORDER BY capability, worker

-- name: load
SELECT count(*) FROM (SELECT 1 FROM jobs WHERE address = $1 LIMIT 1000) AS waiting
