-- A *probe* is true of a row of `cases`. A *source* selects numbers by an index.
--
-- Which index leads is decided in selection.py, and not by the database's statistics. So a probe's
-- subquery is scalar, which no planner turns into a join, and `|| ''` or `+ 0` keeps one off an index.
-- A limit is hidden in a subquery: PostgreSQL would sort all rows if it expected fewer than that.

-- name: newest
SELECT number, id FROM cases WHERE tenant = $1 AND number < $2 AND {conditions}
ORDER BY number DESC LIMIT (SELECT CAST($3 AS BIGINT))

-- name: count
SELECT count(*) FROM (SELECT 1 FROM cases WHERE tenant = $1 AND {conditions} LIMIT $2) AS few

-- name: among
SELECT number, id FROM cases WHERE number IN ({numbers}) AND tenant || '' = $1 AND {conditions}
ORDER BY number DESC

-- name: size
SELECT count(*) FROM ({source} LIMIT $1) AS few

-- name: window
SELECT DISTINCT found FROM ({source}) AS source WHERE found < $1
ORDER BY found DESC LIMIT (SELECT CAST($2 AS BIGINT))

-- name: always
1 = 1

-- name: not
NOT ({condition})

-- Conditions on the row itself. A flag is spelt out, so that its partial index serves.

-- name: with_status
status = $1

-- name: in_namespace
namespace = $1

-- name: with_name
name = $1

-- name: stalled
stalled = 1

-- name: not_stalled
stalled = 0

-- name: since
created_at >= $1

-- name: until
created_at < $1

-- name: range_probe
(
    SELECT 1 FROM terms
    WHERE case_number = number AND terms.name = $1 AND term >= $2 AND term < $3 LIMIT 1
) IS NOT NULL

-- name: range_source
SELECT case_number + 0 AS found FROM terms
WHERE tenant = $1 AND name = $2 AND term >= $3 AND term < $4

-- name: title_probe
-- Only within a query of the inbox, whose task it is about.
(
    SELECT 1 FROM title_terms
    WHERE title_terms.task_number = inbox.task_number AND term >= $1 AND term < $2 LIMIT 1
) IS NOT NULL

-- name: title_source
SELECT case_number + 0 AS found FROM title_terms WHERE tenant = $1 AND term >= $2 AND term < $3

-- name: terms_probe
(
    SELECT 1 FROM terms WHERE case_number = number AND terms.name = $1 AND term IN ({terms}) LIMIT 1
) IS NOT NULL

-- name: terms_source
SELECT case_number + 0 AS found FROM terms WHERE tenant = $1 AND name = $2 AND term IN ({terms})

-- name: term_source
SELECT case_number AS found FROM terms WHERE tenant = $1 AND name = $2 AND term = $3

-- name: next_field
SELECT name FROM terms WHERE tenant = $1 AND name > $2 ORDER BY name LIMIT 1

-- name: has_field
SELECT 1 FROM terms WHERE tenant = $1 AND name = $2 LIMIT 1

-- name: id_probe
id || '' >= $1 AND id || '' < $2

-- name: id_source
SELECT number + 0 AS found FROM cases WHERE id >= $1 AND id < $2

-- name: key_probe
start_key IS NOT NULL AND start_key || '' IN ({keys})

-- name: key_source
SELECT number + 0 AS found FROM cases WHERE start_key IN ({keys}) AND start_key IS NOT NULL

-- name: definition_names
SELECT namespace, name FROM definition_names

-- name: subject_probe
number + 0 IN ({about} SELECT number FROM about)

-- name: subject_source
SELECT number AS found FROM ({about} SELECT number FROM about) AS subject

-- name: parent_probe
parent || '' = $1

-- name: parent_source
SELECT number + 0 AS found FROM cases WHERE parent = $1

-- name: fault_probe
(SELECT 1 FROM faults WHERE case_number = number AND {condition}) IS NOT NULL

-- name: fault_source
SELECT case_number AS found FROM faults WHERE tenant = $1 AND {condition}

-- name: fault_says
replace(folded, $1, '') <> folded

-- name: cause_is
cause = $1

-- name: causes
SELECT cause, count(*) FROM faults WHERE case_number IN ({numbers}) GROUP BY cause

-- name: descriptions
SELECT id, namespace, name, status, parent, created_at, fields
FROM cases LEFT JOIN captions ON case_number = number
WHERE number IN ({numbers}) ORDER BY number DESC

-- name: summaries
-- A hold keeps all the cases below it. The view `kept_cases` would walk down from every held one.
SELECT cases.number, cases.id, cases.namespace, cases.name, cases.status, cases.stalled,
    label, fields, fault, cases.parent, binding, key,
    cases.seq, cases.created_at, cases.updated_at,
    CASE WHEN cases.parent IS NULL OR cases.held = 1 THEN cases.held ELSE (
        WITH RECURSIVE line (parent, held) AS (
            SELECT parent, held FROM cases AS elder WHERE elder.id = cases.parent
            UNION ALL
            SELECT elder.parent, elder.held FROM line JOIN cases AS elder ON elder.id = line.parent
        )
        SELECT max(held) FROM line
    ) END,
    cases.erased,
    {has_parked_job}, {lacks_worker}, {has_troubled_descendant},
    (SELECT 1 FROM unindexed WHERE case_number IN (cases.number, above.number) LIMIT 1)
FROM cases
LEFT JOIN captions ON captions.case_number = cases.number
LEFT JOIN faults ON faults.case_number = cases.number
LEFT JOIN cases AS above ON above.id = cases.parent
LEFT JOIN children ON children.case_number = above.number AND child = cases.id AND cases.erased = 0
WHERE cases.number IN ({numbers}) ORDER BY cases.number DESC
