-- name: latest
(SELECT coalesce(max(number), 0) FROM turns WHERE address = $1)

-- name: is_in_line
due >= 2305843009213693952

-- name: take
-- traits: shares_rows
INSERT INTO turns (address, number, holder, counts_until)
SELECT $1, {latest} + 1, $3, $5 WHERE NOT EXISTS (
    SELECT 1 FROM turns WHERE address = $1 AND number = {latest} + 1 - $2 AND counts_until > $4
)

-- name: drop_old
-- traits: shares_rows
DELETE FROM turns WHERE address = $1 AND number <= {latest} - $2

-- name: taken
SELECT 1 FROM turns WHERE holder = $1

-- name: count_until
-- traits: shares_rows
UPDATE turns SET counts_until = $2 WHERE holder = $1

-- name: shorten
-- traits: shares_rows
UPDATE turns SET counts_until = $2 WHERE address = $1 AND counts_until > $2

-- name: first_busy
-- Among the next turns: how many come before it, and when it will be free.
SELECT number + $2 - 1 - {latest}, counts_until FROM turns
WHERE address = $1 AND number > {latest} - $2 AND number <= {latest} - $2 + $4 AND counts_until > $3
ORDER BY number LIMIT 1

-- name: join_line
UPDATE jobs SET due = $3, set_at = NULL
WHERE case_number = (SELECT number FROM cases WHERE id = $1) AND name = $2

-- name: front
SELECT min(due) FROM jobs WHERE address = $1 AND {is_in_line}

-- name: next_line
SELECT min(address) FROM jobs WHERE address > $1 AND {is_in_line}

-- name: call_up
-- traits: adds_jobs shares_rows
-- From `in_line(place)` to `at_once(place)`.
UPDATE jobs SET due = due - 4611686018427387904 WHERE (case_number, name) IN (
    SELECT case_number, name FROM jobs WHERE address = $1 AND {is_in_line} ORDER BY due LIMIT $2
)
