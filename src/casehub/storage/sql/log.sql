-- name: head
-- Here and elsewhere, `tenant || ''` keeps a planner off the tenant's index, and on the id's.
SELECT number, seq, erased, has_recalls, (SELECT epoch FROM epoch)
FROM cases WHERE id = $1 AND tenant || '' = $2

-- name: tombstone
SELECT status, created_at, updated_at FROM cases WHERE number = $1

-- name: commits
SELECT seq, at, outline, data, checksum FROM commits
WHERE case_number = $1 AND seq > $2 AND seq <= $3 ORDER BY seq LIMIT $4

-- name: whole_logs
-- One statement, so that no commit or erasure comes between a case's row and its log.
SELECT id, number, cases.seq, erased, has_recalls, recalls_erased,
    commits.seq, at, outline, data, checksum
FROM cases LEFT JOIN commits ON case_number = number
WHERE id IN ({ids}) AND tenant || '' = $1
ORDER BY id, commits.seq

-- name: snapshot
SELECT seq, data, checksum FROM snapshots
WHERE case_number = $1 AND seq < $2 AND format = $3 AND checksum IS NOT NULL
ORDER BY seq DESC LIMIT 1

-- name: end_of_stretch
-- Where to stop when folding from $2 towards $3: at a snapshot between them, if there is one.
SELECT min(seq) FROM commits WHERE case_number = $1 AND seq <= $5 AND seq >= coalesce((
    SELECT min(seq) FROM snapshots
    WHERE case_number = $1 AND seq >= $2 AND seq < $3 AND format = $4 AND checksum IS NOT NULL
), $3)

-- name: recalls
-- One statement, so that an erasure cannot come between the count and the rows.
SELECT recall_count, ordinal, kind, data, checksum FROM cases LEFT JOIN recalls ON case_number = number
WHERE number = $1 ORDER BY ordinal

-- name: command_key
SELECT digest FROM command_keys WHERE case_number = $1 AND key = $2

-- name: add_snapshot
-- A damaged snapshot may be in its place.
INSERT INTO snapshots (case_number, seq, format, data, checksum)
VALUES ((SELECT number FROM cases WHERE id = $1), $2, $3, $4, $5) ON CONFLICT DO NOTHING

-- name: add_recall
INSERT INTO recalls (case_number, ordinal, kind, source, data, checksum)
VALUES ((SELECT number FROM cases WHERE id = $1), $2, $3, $4, $5, $6)

-- name: add_command_key
INSERT INTO command_keys (case_number, key, digest)
VALUES ((SELECT number FROM cases WHERE id = $1), $2, $3)
