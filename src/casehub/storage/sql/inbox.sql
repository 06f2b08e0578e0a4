-- name: add_task
INSERT INTO tasks (id, case_number, item, on_time, rank, due)
VALUES ($1, (SELECT number FROM cases WHERE id = $2), $3, $4, $5, $6)

-- name: set_urgency
UPDATE tasks SET on_time = $2, rank = $3, due = $4 WHERE id = $1

-- name: offer
INSERT INTO inbox (tenant, audience, task_number, on_time, rank, due)
VALUES ($2, $3, (SELECT number FROM tasks WHERE id = $1), $4, $5, $6) ON CONFLICT DO NOTHING

-- name: close_task
UPDATE tasks SET closed = $2 WHERE id = $1

-- name: unoffer
DELETE FROM inbox WHERE task_number = (SELECT number FROM tasks WHERE id = $1)

-- name: add_title_term
INSERT INTO title_terms (task_number, term, tenant, case_number)
SELECT number, $3, $2, case_number FROM tasks WHERE id = $1 AND closed IS NULL
ON CONFLICT DO NOTHING

-- name: drop_title_terms
DELETE FROM title_terms WHERE task_number = (SELECT number FROM tasks WHERE id = $1)

-- name: by_prefix
SELECT tasks.number, tasks.id, cases.id, item, closed, on_time, rank, due
FROM tasks CROSS JOIN cases
WHERE tasks.id >= $1 AND tasks.id < $2 AND cases.number = case_number AND tenant || '' = $3
ORDER BY tasks.id LIMIT 2

-- name: offered
-- With joins, PostgreSQL would begin from the cases while it takes them for few, and sort it all.
SELECT task_number,
    (SELECT id FROM tasks WHERE number = task_number),
    (SELECT id FROM cases WHERE number = (SELECT case_number FROM tasks WHERE number = task_number)),
    (SELECT item FROM tasks WHERE number = task_number),
    NULL, on_time, rank, due
FROM inbox WHERE tenant = $2 AND {conditions}
ORDER BY {order} LIMIT $1

-- name: offered_in_cases
-- It begins from a few cases, where `offered` begins from an audience.
SELECT tasks.number, tasks.id, cases.id, item, closed, inbox.on_time, inbox.rank, inbox.due
FROM tasks CROSS JOIN inbox CROSS JOIN cases
WHERE case_number IN ({cases}) AND task_number = tasks.number AND cases.number = case_number
    AND inbox.tenant || '' = $2 AND {conditions}
ORDER BY {order} LIMIT $1

-- Conditions and orders for them.

-- name: in_scope
(SELECT 1 FROM cases
    WHERE number = (SELECT case_number FROM tasks WHERE number = task_number) AND {condition}
) IS NOT NULL

-- name: one_case
SELECT number FROM cases WHERE id = $1

-- name: to_audience
audience = $1

-- name: unranked
inbox.on_time < 0

-- name: by_age
task_number

-- name: younger
task_number > $1

-- name: by_urgency
inbox.on_time, inbox.rank, inbox.due, task_number

-- name: less_urgent
(inbox.on_time, inbox.rank, inbox.due, task_number) > ($1, $2, $3, $4)

-- A commit may have ranked the task since its case was read, and knows better.

-- name: rank_task
UPDATE tasks SET on_time = $2, rank = $3, due = $4 WHERE number = $1 AND on_time < 0

-- name: rank_offers
UPDATE inbox SET on_time = $2, rank = $3, due = $4 WHERE task_number = $1 AND on_time + 0 < 0
