-- name: heads
SELECT number, id, seq, status, created_at, erased FROM cases
WHERE number IN ({numbers}) AND tenant || '' = $1 ORDER BY number DESC

-- name: commits
SELECT case_number, seq, at, outline, data, checksum FROM commits
WHERE case_number IN ({numbers}) AND seq > $1 ORDER BY case_number, seq LIMIT $2
