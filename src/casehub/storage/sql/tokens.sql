-- name: add
INSERT INTO tokens (id, digest, kind, tenant, person, group_names, role_names, created_at, expires_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)

-- name: by_digest
SELECT id, kind, tenant, person, group_names, role_names, created_at, expires_at FROM tokens
WHERE digest = $1 AND kind = $2 AND (expires_at IS NULL OR expires_at > $3)

-- name: stands
SELECT 1 FROM tokens WHERE id = $1 AND (expires_at IS NULL OR expires_at > $2)

-- name: listed
SELECT id, kind, tenant, person, group_names, role_names, created_at, expires_at FROM tokens
WHERE parent IS NULL AND (expires_at IS NULL OR expires_at > $1) ORDER BY created_at, id

-- name: session_from_token
INSERT INTO tokens
    (id, digest, kind, parent, tenant, person, group_names, role_names, created_at, expires_at)
SELECT $2, $3, 'session', id, tenant, person, group_names, role_names, $4, $5 FROM tokens
WHERE digest = $1 AND kind = 'token'

-- name: session_from_link
-- The link's row becomes the session's, so of two who race for it only one gets in.
UPDATE tokens SET digest = $2, kind = 'session', expires_at = $4
WHERE digest = $1 AND kind = 'link' AND expires_at > $3

-- name: revoke
DELETE FROM tokens WHERE id = $1 OR parent = $1

-- name: drop_expired
DELETE FROM tokens WHERE expires_at <= $1
