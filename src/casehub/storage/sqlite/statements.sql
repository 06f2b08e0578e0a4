-- name: epoch
SELECT epoch FROM epoch

-- name: add_case
INSERT INTO cases (
    id, tenant, namespace, name, seq, status, stalled, created_at, updated_at,
    parent, start_key, start_digest, has_recalls, recall_count
) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?8, ?9, ?10, ?11, ?12, ?13) ON CONFLICT DO NOTHING

-- name: advance
UPDATE cases SET seq = ?3, updated_at = ?4 WHERE number = ?1 AND seq = ?2

-- name: advance_status
UPDATE cases SET seq = ?3, updated_at = ?4, status = ?5, stalled = ?6
WHERE number = ?1 AND seq = ?2

-- name: add_commit
INSERT INTO commits (case_number, seq, at, outline, data, checksum) VALUES (?, ?, ?, ?, ?, ?)

-- name: add_job
INSERT OR REPLACE INTO jobs (case_number, name, address, due, tenant, set_at)
VALUES (?, ?, ?, ?, ?, ?)

-- name: drop_job
DELETE FROM jobs WHERE case_number = ? AND name = ?

-- name: position
SELECT coalesce(max(position), 0) FROM commits

-- name: changed
SELECT position, id FROM commits CROSS JOIN cases
WHERE position > ? AND number = case_number ORDER BY position

-- name: changed_cases
SELECT position, tenant, id FROM commits CROSS JOIN cases WHERE position > ? AND number = case_number

-- name: changes
SELECT position, id, commits.seq, outline, at, checksum FROM commits CROSS JOIN cases
WHERE position > ? AND number = case_number AND tenant = ? ORDER BY position LIMIT ?

-- name: has_copied_feed
SELECT 1 FROM sqlite_master WHERE name = 'copied_feed'

-- name: end_of_copied_feed
SELECT (SELECT max(place) FROM copied_feed), (SELECT max(position) FROM copied_feed)

-- name: copied_changes
SELECT place, position, id, commits.seq, outline, at, checksum
FROM copied_feed CROSS JOIN commits USING (position) CROSS JOIN cases
WHERE (place, copied_feed.position) > (?, ?) AND number = case_number AND tenant = ?
ORDER BY place, copied_feed.position LIMIT ?
