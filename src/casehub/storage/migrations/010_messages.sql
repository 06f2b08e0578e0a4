-- What `send` has sent. `reference` is the digest of a tenant and a reference, and `key` that of
-- a caller's key. A received message keeps its row, without sender or data, only for its key.
CREATE TABLE messages (
    number ${serial},
    reference TEXT NOT NULL,
    key TEXT,
    expires BIGINT NOT NULL,
    sender TEXT,
    data ${bytes}
);
CREATE INDEX messages_waiting ON messages (reference, number) WHERE data IS NOT NULL;
CREATE UNIQUE INDEX messages_by_key ON messages (reference, key) WHERE key IS NOT NULL;
CREATE INDEX messages_by_expiry ON messages (expires);

-- Open calls of `receive`. `message` is the one that is on its way to this wait, and to no other.
-- Setting it adds the job that hands it over, with the time `due`.
CREATE TABLE receivers (
    number ${serial},
    reference TEXT NOT NULL,
    case_number BIGINT NOT NULL,
    item BIGINT NOT NULL,
    wait BIGINT NOT NULL,
    message BIGINT,
    due BIGINT
);
CREATE UNIQUE INDEX receivers_by_case ON receivers (case_number, wait);
CREATE INDEX receivers_waiting ON receivers (reference, number) WHERE message IS NULL;
CREATE UNIQUE INDEX receivers_by_message ON receivers (message) WHERE message IS NOT NULL;
