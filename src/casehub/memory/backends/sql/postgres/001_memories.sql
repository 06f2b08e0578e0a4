CREATE TABLE casehub.memory_schema (version integer PRIMARY KEY);

-- English stems without the stop list, so that a question made only of such words can be answered.
CREATE TEXT SEARCH DICTIONARY casehub.memory_stems (TEMPLATE = snowball, LANGUAGE = english);
CREATE TEXT SEARCH CONFIGURATION casehub.memory_words (COPY = pg_catalog.simple);
ALTER TEXT SEARCH CONFIGURATION casehub.memory_words
    ALTER MAPPING FOR asciiword WITH casehub.memory_stems;

CREATE TABLE casehub.memory_facts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    scope text COLLATE "C" NOT NULL, -- a digest of the next three, which can outgrow an index entry
    tenant_id text COLLATE "C" NOT NULL,
    entity_id text COLLATE "C" NOT NULL,
    domain text COLLATE "C" NOT NULL,
    created_at bigint NOT NULL, -- microseconds since 1970
    length integer NOT NULL,
    case_id text COLLATE "C",
    key text COLLATE "C",
    attributes text COLLATE "C" NOT NULL,
    text bytea NOT NULL, -- UTF-8, since the type text refuses a NUL
    words tsvector[] NOT NULL -- in parts, since one holds at most 1 MB
);
CREATE INDEX memory_facts_by_time ON casehub.memory_facts (scope, created_at, id);
CREATE UNIQUE INDEX memory_facts_by_key ON casehub.memory_facts (scope, key) WHERE key IS NOT NULL;
CREATE INDEX memory_facts_by_entity ON casehub.memory_facts (entity_id);
CREATE INDEX memory_facts_by_case ON casehub.memory_facts (case_id) WHERE case_id IS NOT NULL;

-- The planner's statistics would keep samples of erased values.
ALTER TABLE casehub.memory_facts
    ALTER entity_id SET STATISTICS 0,
    ALTER key SET STATISTICS 0,
    ALTER attributes SET STATISTICS 0,
    ALTER text SET STATISTICS 0,
    ALTER words SET STATISTICS 0;

-- Plain arrays, cast where they are compared, so that only a process with an embedder needs pgvector.
CREATE TABLE casehub.memory_vectors (
    id bigint NOT NULL REFERENCES casehub.memory_facts ON DELETE CASCADE,
    model text COLLATE "C" NOT NULL,
    vector real[] NOT NULL,
    PRIMARY KEY (id, model)
);
ALTER TABLE casehub.memory_vectors ALTER vector SET STATISTICS 0;
