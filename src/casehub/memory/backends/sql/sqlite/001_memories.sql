CREATE TABLE memory_schema (version INTEGER PRIMARY KEY);

-- A scope lasts as long as it has a memory.
CREATE TABLE memory_scopes (
    scope INTEGER PRIMARY KEY,
    tenant_id TEXT NOT NULL,
    entity_id TEXT NOT NULL,
    domain TEXT NOT NULL,
    UNIQUE (tenant_id, entity_id, domain)
);

CREATE TABLE memory_facts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope INTEGER NOT NULL,
    created_at INTEGER NOT NULL, -- microseconds since 1970
    length INTEGER NOT NULL,
    case_id TEXT,
    key TEXT,
    attributes TEXT NOT NULL,
    text TEXT NOT NULL,
    words TEXT -- null where the tokenizer can read the text as it is
);
CREATE INDEX memory_facts_by_time ON memory_facts (scope, created_at);
CREATE UNIQUE INDEX memory_facts_by_key ON memory_facts (scope, key) WHERE key IS NOT NULL;
CREATE INDEX memory_facts_by_case ON memory_facts (case_id) WHERE case_id IS NOT NULL;

-- The scope is a token, so that a match skips other entities inside the index.
CREATE VIEW memory_searchable AS
SELECT id, 's' || scope AS scope, coalesce(words, text) AS words FROM memory_facts;

CREATE VIRTUAL TABLE memory_words USING fts5 (
    scope, words,
    content = memory_searchable, content_rowid = id, columnsize = 0, tokenize = 'porter ascii'
);

CREATE TABLE memory_vectors (
    id INTEGER NOT NULL,
    model TEXT NOT NULL,
    vector BLOB NOT NULL, -- little-endian 32-bit floats
    UNIQUE (id, model)
);
