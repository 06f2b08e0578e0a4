-- name: alive
SELECT epoch FROM epoch

-- name: with_status
SELECT count(*) FROM (SELECT 1 FROM cases WHERE tenant = $1 AND status = $2 LIMIT $3) AS few

-- name: stalled
SELECT count(*) FROM (SELECT 1 FROM cases WHERE tenant = $1 AND stalled = 1 LIMIT $2) AS few

-- name: jobs
SELECT address, count(CASE WHEN due <= $2 THEN 1 END), count(CASE WHEN due > $2 THEN 1 END),
    count(*) - count(due)
FROM jobs CROSS JOIN cases WHERE number = case_number AND tenant = $1 GROUP BY address
