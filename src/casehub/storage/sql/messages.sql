-- name: add_message
-- traits: shares_rows
INSERT INTO messages (reference, key, expires, sender, data) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT DO NOTHING

-- name: add_receiver
-- traits: shares_rows
INSERT INTO receivers (reference, case_number, item, wait)
VALUES ($1, (SELECT number FROM cases WHERE id = $2), $3, $4)

-- name: pair
-- traits: adds_jobs
-- The oldest free message goes to the oldest free receiver.
UPDATE receivers SET due = $3, message = (
    SELECT number FROM messages WHERE reference = $1 AND data IS NOT NULL AND expires > $2
        AND NOT EXISTS (SELECT 1 FROM receivers AS other WHERE other.message = messages.number)
    ORDER BY number LIMIT 1
) WHERE number = (SELECT min(number) FROM receivers WHERE reference = $1 AND message IS NULL)

-- name: first_in_line
SELECT id FROM cases WHERE number = (
    SELECT case_number FROM receivers WHERE reference = $1 AND message IS NULL
    ORDER BY receivers.number LIMIT 1
)

-- name: on_its_way
SELECT sender, data FROM cases CROSS JOIN receivers CROSS JOIN messages
WHERE id = $1 AND case_number = cases.number AND wait = $2 AND messages.number = message

-- name: message_of_wait
SELECT message FROM receivers
WHERE case_number = (SELECT number FROM cases WHERE id = $1) AND wait = $2

-- name: drop_received
DELETE FROM messages WHERE number = ({message}) AND key IS NULL

-- name: empty_received
UPDATE messages SET sender = NULL, data = NULL WHERE number = ({message})

-- name: drop_receiver
-- traits: shares_rows
DELETE FROM receivers WHERE case_number = (SELECT number FROM cases WHERE id = $1) AND wait = $2

-- name: expired
SELECT number FROM messages WHERE expires <= $1
    AND NOT EXISTS (SELECT 1 FROM receivers WHERE message = messages.number) LIMIT 1000

-- name: drop_expired
-- traits: shares_rows
DELETE FROM messages WHERE number IN ({expired})
