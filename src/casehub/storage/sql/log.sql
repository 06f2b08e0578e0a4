-- name: head
-- Here and elsewhere, `tenant || ''` keeps a planner off the tenant's index, and on the id's.
SELECT number, seq, erased, has_recalls, (SELECT epoch FROM epoch)
FROM cases WHERE id = $1 AND tenant || '' = $2

-- name: tombstone
SELECT namespace, name, status, created_at, updated_at FROM cases WHERE number = $1

-- name: commits
SELECT seq, at, outline, data FROM commits
WHERE case_number = $1 AND seq > $2 AND seq <= $3 ORDER BY seq LIMIT $4

-- name: snapshot
SELECT seq, data FROM snapshots
WHERE case_number = $1 AND seq <= $2 AND format = $3 ORDER BY seq DESC LIMIT 1

-- name: next_snapshot
SELECT min(seq) FROM snapshots WHERE case_number = $1 AND seq > $2 AND format = $3

-- name: end_of_commit
SELECT min(seq) FROM commits WHERE case_number = $1 AND seq >= $2

-- name: recalls
SELECT kind, data FROM recalls WHERE case_number = $1 ORDER BY ordinal

-- name: command_key
SELECT digest FROM command_keys WHERE case_number = $1 AND key = $2

-- name: add_snapshot
INSERT INTO snapshots (case_number, seq, format, data)
VALUES ((SELECT number FROM cases WHERE id = $1), $2, $3, $4)

-- name: add_recall
INSERT INTO recalls (case_number, ordinal, kind, source, data)
VALUES ((SELECT number FROM cases WHERE id = $1), $2, $3, $4, $5)

-- name: add_command_key
INSERT INTO command_keys (case_number, key, digest)
VALUES ((SELECT number FROM cases WHERE id = $1), $2, $3)
