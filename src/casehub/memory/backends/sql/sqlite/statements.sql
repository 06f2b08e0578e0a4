-- name: memories
SELECT id, tenant_id, entity_id, domain, case_id, key, created_at, attributes, text
FROM memory_facts JOIN memory_scopes USING (scope)

-- name: listed
id IN (SELECT value FROM json_each(:ids))

-- name: fetch
{{memories}} WHERE {{listed}} ORDER BY id

-- name: scopes
SELECT scope FROM memory_scopes
WHERE tenant_id = :tenant_id AND domain = :domain
  AND entity_id IN (SELECT value FROM json_each(:entity_ids))

-- name: filtered
FROM memory_facts INDEXED BY memory_facts_by_time
WHERE scope IN ({{scopes}})
  AND created_at >= :since
  AND (:case_id IS NULL OR case_id = :case_id)
  AND (:lines = '[]' OR NOT EXISTS (
      SELECT 1 FROM json_each(:lines) WHERE instr(attributes, value) = 0))

-- name: newest
{{memories}}
WHERE id IN (SELECT id {{filtered}} ORDER BY created_at DESC, id DESC LIMIT :limit)
ORDER BY created_at DESC, id DESC

-- name: candidates
SELECT scope, created_at, id, length {{filtered}}

-- name: occurrences
-- FTS5 tells SQL no counts, but `highlight` adds a character for each hit. Its time is quadratic,
-- so in a very long text a word counts once.
SELECT id, CASE WHEN length > 50000 THEN 1
           ELSE length(highlight(memory_words, 1, '', '.')) - length(memory_words.words) END
FROM memory_words CROSS JOIN memory_facts ON id = memory_words.rowid
WHERE memory_words MATCH ?

-- name: texts
SELECT id, text {{filtered}}

-- name: any_old_words
SELECT 1 FROM memory_facts WHERE words_version < 2 AND words IS NOT NULL LIMIT 1

-- name: with_old_words
SELECT id FROM memory_facts INDEXED BY memory_facts_with_old_words
WHERE scope IN ({{scopes}}) AND words_version < 2 AND words IS NOT NULL

-- name: set_words
UPDATE memory_facts SET words = ?, words_version = ? WHERE id = ?

-- name: index_listed
INSERT INTO memory_words (rowid, scope, words)
SELECT id, scope, words FROM memory_searchable WHERE {{listed}}

-- name: vectors
SELECT id, vector FROM memory_vectors WHERE model = :model AND id IN (SELECT id {{filtered}})

-- name: unembedded
SELECT id {{filtered}}
  AND NOT EXISTS (SELECT 1 FROM memory_vectors WHERE id = memory_facts.id AND model = :model)

-- name: selected
SELECT id FROM memory_facts JOIN memory_scopes USING (scope) WHERE {conditions} LIMIT :limit

-- name: find_scope
SELECT scope FROM memory_scopes WHERE tenant_id = ? AND entity_id = ? AND domain = ?

-- name: add_scope
INSERT INTO memory_scopes (tenant_id, entity_id, domain) VALUES (?, ?, ?)

-- name: find_key
SELECT id FROM memory_facts WHERE scope = ? AND key = ?

-- name: add_facts
INSERT INTO memory_facts
    (scope, created_at, length, case_id, key, attributes, text, words, words_version)
VALUES {rows}

-- name: restore_fact
INSERT INTO memory_facts
    (scope, created_at, length, case_id, key, attributes, text, words, words_version, id)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)

-- name: index_facts
INSERT INTO memory_words (rowid, scope, words)
SELECT id, scope, words FROM memory_searchable WHERE id >= ?

-- name: add_vector
INSERT OR IGNORE INTO memory_vectors (id, model, vector) SELECT id, ?, ? FROM memory_facts WHERE id = ?

-- name: unindex_facts
INSERT INTO memory_words (memory_words, rowid, scope, words)
SELECT 'delete', id, scope, words FROM memory_searchable WHERE {{listed}}

-- name: delete_vectors
DELETE FROM memory_vectors WHERE {{listed}}

-- name: delete_facts
DELETE FROM memory_facts WHERE {{listed}} RETURNING scope

-- name: delete_empty_scopes
DELETE FROM memory_scopes
WHERE scope IN (SELECT value FROM json_each(?))
  AND NOT EXISTS (SELECT 1 FROM memory_facts WHERE scope = memory_scopes.scope)

-- name: rebuild_words
-- `optimize` can keep the markers of deleted words, which spell those words.
INSERT INTO memory_words (memory_words) VALUES ('rebuild')
