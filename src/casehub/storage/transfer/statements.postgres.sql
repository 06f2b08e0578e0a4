-- name: columns
SELECT tablename::text, attname::text FROM pg_tables, pg_attribute
WHERE schemaname = 'casehub' AND attrelid = format('%I.%I', schemaname, tablename)::regclass
    AND attnum > 0 AND NOT attisdropped

-- name: count
SELECT count(*) FROM {table}

-- name: rows
SELECT {columns} FROM {table}

-- name: commits
(SELECT commits.*, place FROM commits LEFT JOIN feed USING (batch)) AS placed

-- name: publish
-- A copied commit's batch has the number of its place.
INSERT INTO feed (place, batch) SELECT place, place FROM unnest($1::bigint[]) AS place
ON CONFLICT DO NOTHING

-- name: sequences
-- Places and batches go on from the same number as positions, since SQLite has only the one.
SELECT relname::text, pg_get_serial_sequence(attrelid::regclass::text, attname)
FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
WHERE relnamespace = 'casehub'::regnamespace AND relkind = 'r' AND attidentity <> ''
    AND relname <> ALL ($1::text[])
UNION ALL VALUES
    ('commits', pg_get_serial_sequence('feed', 'place')),
    ('commits', pg_get_serial_sequence('receipts', 'batch'))

-- name: last_value
SELECT coalesce(pg_sequence_last_value($1::text::regclass), 0)

-- name: set_value
SELECT setval($1::text::regclass, $2)
