-- name: definition
SELECT file, source, data, checksum FROM definitions WHERE hash = $1

-- name: has_definition
SELECT 1 FROM definitions WHERE hash = $1

-- name: add_definition
INSERT INTO definitions (hash, file, source, data, checksum) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT DO NOTHING
