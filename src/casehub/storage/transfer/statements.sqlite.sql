-- name: columns
SELECT tables.name, columns.name
FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns
WHERE tables.type = 'table' AND tables.name NOT GLOB 'sqlite_*'

-- name: count
SELECT count(*) FROM {table}

-- name: rows
SELECT {columns} FROM {table}

-- name: own_commits
(SELECT *, position AS place FROM commits)

-- name: copied_commits
(
    SELECT commits.*, coalesce(place, position) AS place
    FROM commits LEFT JOIN copied_feed USING (position)
)

-- name: add
INSERT INTO {table} ({columns}) VALUES ({marks})

-- name: create_feed
CREATE TABLE IF NOT EXISTS copied_feed (position INTEGER PRIMARY KEY, place INTEGER NOT NULL)

-- name: index_feed
CREATE INDEX IF NOT EXISTS copied_feed_in_order ON copied_feed (place, position)

-- name: give_jobs_tenants
UPDATE jobs SET tenant = coalesce((SELECT tenant FROM cases WHERE number = case_number), '')

-- name: counters
SELECT name, seq FROM sqlite_sequence

-- name: drop_counter
DELETE FROM sqlite_sequence WHERE name = ?

-- name: add_counter
INSERT INTO sqlite_sequence (name, seq) VALUES (?, ?)
