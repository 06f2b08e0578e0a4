-- What a caller shows to the server. Only a secret's digest is stored.
-- `kind` is `token`, `link` (opens one session) or `session` (a browser's).
-- `parent` is the token with which a session was opened. The names are JSON lists.
CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    parent TEXT,
    tenant TEXT NOT NULL,
    person TEXT NOT NULL,
    group_names ${bytes} NOT NULL,
    role_names ${bytes} NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT
);
