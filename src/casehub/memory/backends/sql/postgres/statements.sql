-- name: columns
id, tenant_id, entity_id, domain, case_id, key, created_at, attributes, text

-- name: fetch
SELECT {{columns}} FROM casehub.memory_facts WHERE id = ANY($1::bigint[]) ORDER BY id

-- name: passes
created_at >= $2
AND ($3::text IS NULL OR case_id = $3)
AND NOT EXISTS (SELECT FROM unnest($4::text[]) AS line WHERE strpos(attributes, line) = 0)

-- name: filtered
scope = ANY($1::text[]) AND {{passes}}

-- name: newest
SELECT found.* FROM unnest($1::text[]) AS wanted, LATERAL (
    SELECT {{columns}} FROM casehub.memory_facts
    WHERE scope = wanted AND {{passes}}
    ORDER BY created_at DESC, id DESC LIMIT $5
) AS found
ORDER BY created_at DESC, id DESC LIMIT $5

-- name: candidates
SELECT scope, created_at, id, length FROM casehub.memory_facts WHERE {{filtered}}

-- name: occurrences
-- Giving the stems a weight and keeping only that weight picks them out of each memory's words.
SELECT lexeme, id, sum(cardinality(positions))
FROM casehub.memory_facts,
    unnest(words) AS part,
    unnest(ts_filter(setweight(part, 'A', (
        SELECT array_agg(stem) FROM unnest($5::text[]) AS term,
            unnest(tsvector_to_array(to_tsvector('casehub.memory_words', term))) AS stem
    )), '{A}'))
WHERE {{filtered}}
GROUP BY lexeme, id

-- name: texts
SELECT id, text FROM casehub.memory_facts WHERE {{filtered}}

-- name: old_words
words_version < 2 AND length <> octet_length(text)

-- name: any_old_words
SELECT EXISTS (SELECT FROM casehub.memory_facts WHERE {{old_words}})

-- name: with_old_words
SELECT id FROM casehub.memory_facts WHERE {{filtered}} AND {{old_words}}

-- name: parts_of_words
ARRAY(SELECT to_tsvector('casehub.memory_words', part)
      FROM unnest(string_to_array(new.words, E'\n')) AS part)

-- name: set_words
-- Rows are locked in order, since several processes may be at the same ones.
UPDATE casehub.memory_facts AS fact SET words = {{parts_of_words}}, words_version = $3
FROM unnest($1::bigint[], $2::text[]) AS new (id, words)
WHERE fact.id = new.id AND fact.id = ANY(ARRAY(
    SELECT id FROM casehub.memory_facts WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE
))

-- name: similarities
SELECT id, -(vector::{pgvector}.vector OPERATOR({pgvector}.<#>) $6::real[]::{pgvector}.vector)
FROM casehub.memory_facts JOIN casehub.memory_vectors USING (id)
WHERE {{filtered}} AND model = $5

-- name: unembedded
SELECT id FROM casehub.memory_facts AS fact
WHERE {{filtered}}
  AND NOT EXISTS (SELECT FROM casehub.memory_vectors WHERE id = fact.id AND model = $5)

-- name: selected
SELECT id FROM casehub.memory_facts WHERE {conditions} ORDER BY id

-- name: erase
DELETE FROM casehub.memory_facts
WHERE id = ANY(ARRAY(SELECT id FROM casehub.memory_facts WHERE {conditions} LIMIT $1 FOR UPDATE))
RETURNING id

-- name: begin_write
-- The attempts at one write share a token, so each waits until the one before has ended.
BEGIN ISOLATION LEVEL READ COMMITTED;
SELECT pg_advisory_xact_lock(hashtext('casehub.memory_writes'), {token})

-- name: is_stored
-- After a crash, the server may give out an id again that it had not yet put on disk.
SELECT EXISTS (
    SELECT FROM casehub.memory_facts WHERE id = $1 AND (scope, created_at, text) = ($2, $3, $4)
)

-- name: lock_keys
-- Writers of one key take turns. A few locks, taken in order, stand for any number of scopes.
SELECT pg_advisory_xact_lock(hashtext('casehub.memory_facts'), bucket)
FROM (SELECT DISTINCT hashtext(scope) & 31 FROM unnest($1::text[]) AS scope ORDER BY 1) AS b (bucket)

-- name: delete_keys
DELETE FROM casehub.memory_facts AS fact USING unnest($1::text[], $2::text[]) AS old (scope, key)
WHERE fact.scope = old.scope AND fact.key = old.key

-- name: add_facts
INSERT INTO casehub.memory_facts
    (scope, tenant_id, entity_id, domain, created_at, length, case_id, key, attributes, text, words,
     words_version)
SELECT scope, tenant_id, entity_id, domain, created_at, length, case_id, key, attributes, text,
    {{parts_of_words}}, $12::smallint
FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::bigint[], $6::integer[],
            $7::text[], $8::text[], $9::text[], $10::bytea[], $11::text[])
    WITH ORDINALITY AS new (scope, tenant_id, entity_id, domain, created_at, length,
                            case_id, key, attributes, text, words, place)
ORDER BY place
RETURNING id

-- name: restore_facts
INSERT INTO casehub.memory_facts
    (scope, tenant_id, entity_id, domain, created_at, length, case_id, key, attributes, text, words,
     words_version, id)
OVERRIDING SYSTEM VALUE
SELECT scope, tenant_id, entity_id, domain, created_at, length, case_id, key, attributes, text,
    {{parts_of_words}}, $12::smallint, id
FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::bigint[], $6::integer[],
            $7::text[], $8::text[], $9::text[], $10::bytea[], $11::text[], $13::bigint[])
    AS new (scope, tenant_id, entity_id, domain, created_at, length,
            case_id, key, attributes, text, words, id)

-- name: add_vector
INSERT INTO casehub.memory_vectors (id, model, vector)
SELECT id, $2, $3 FROM casehub.memory_facts WHERE id = $1 FOR KEY SHARE
ON CONFLICT DO NOTHING

-- name: lock_schema
SELECT pg_advisory_xact_lock(hashtext('casehub'))

-- name: has_schema
SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'casehub')

-- name: has_tables
SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'casehub' AND tablename = 'memory_schema')

-- name: pgvector_schema
SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'
