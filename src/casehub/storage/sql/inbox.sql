-- name: add_task
INSERT INTO tasks (id, case_number, item) VALUES ($1, (SELECT number FROM cases WHERE id = $2), $3)

-- name: offer
INSERT INTO inbox (tenant, audience, task_number)
VALUES ($2, $3, (SELECT number FROM tasks WHERE id = $1)) ON CONFLICT DO NOTHING

-- name: close_task
UPDATE tasks SET closed = $2 WHERE id = $1

-- name: unoffer
DELETE FROM inbox WHERE task_number = (SELECT number FROM tasks WHERE id = $1)

-- name: by_prefix
SELECT tasks.number, tasks.id, cases.id, item, closed
FROM tasks CROSS JOIN cases
WHERE tasks.id >= $1 AND tasks.id < $2 AND cases.number = case_number AND tenant || '' = $3
ORDER BY tasks.id LIMIT 2

-- name: offered
SELECT tasks.number, tasks.id, cases.id, item, closed
FROM inbox CROSS JOIN tasks CROSS JOIN cases
WHERE inbox.tenant = $1 AND audience = $2 AND task_number > $3
    AND tasks.number = task_number AND cases.number = case_number
ORDER BY task_number LIMIT $4
