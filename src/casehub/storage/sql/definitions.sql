-- name: definition
SELECT file, source, data, checksum FROM definitions WHERE hash = $1

-- name: has_definition
SELECT 1 FROM definitions WHERE hash = $1

-- name: add_definition
INSERT INTO definitions (hash, file, source, data, checksum) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT DO NOTHING

-- name: has_names
SELECT 1 FROM definition_names WHERE namespace = $1 AND name = $2

-- name: add_names
INSERT INTO definition_names (namespace, name) VALUES ($1, $2) ON CONFLICT DO NOTHING
