-- name: receipt
-- A transaction that has been given up breaks NOT NULL here, however late it arrives.
INSERT INTO receipts (node, serial, notice) VALUES ($node, $serial, $notice)
ON CONFLICT (node) DO UPDATE SET
    serial = CASE WHEN excluded.serial > receipts.void THEN excluded.serial END,
    batch = excluded.batch, notice = excluded.notice, at = excluded.at
RETURNING batch

-- name: append
-- Any number of commits, each of another case. It waits for no case's lock, so it cannot deadlock
-- on one: a case that is locked comes back as busy. `Batch.columns` gives the arrays.
WITH receipt AS ({receipt}
), given AS MATERIALIZED (
    SELECT * FROM unnest(
        $commit_case_id::text[], $commit_number::bigint[], $commit_epoch::bigint[],
        $commit_expected::bigint[], $commit_seq::bigint[], $commit_at::bigint[],
        $commit_outline::bytea[], $commit_data::bytea[], $commit_checksum::bigint[],
        $commit_status::text[], $commit_stalled::boolean[], $commit_status_changed::boolean[],
        $commit_tenant::text[], $commit_recall_count::integer[],
        $header_namespace::text[], $header_name::text[], $header_parent::text[],
        $header_start_key::text[], $header_start_digest::text[], $header_has_recalls::boolean[]
    ) AS given (
        id, number, epoch,
        expected, seq, at,
        outline, data, checksum,
        status, stalled, status_changed,
        tenant, recall_count,
        namespace, name, parent,
        start_key, start_digest, has_recalls
    ) WHERE epoch = (SELECT hold_epoch($schema_version))
), started AS (
    INSERT INTO cases (
        id, tenant, namespace, name, seq, status, stalled, created_at, updated_at,
        parent, start_key, start_digest, has_recalls, recall_count
    )
    SELECT id, tenant, namespace, name, seq, status, stalled::integer, at, at,
        parent, start_key, start_digest, has_recalls::integer, recall_count
    FROM given WHERE name IS NOT NULL
    ON CONFLICT DO NOTHING RETURNING id, number
), advanced AS (
    UPDATE cases SET seq = given.seq, updated_at = given.at,
        status = CASE WHEN status_changed THEN given.status ELSE cases.status END,
        stalled = CASE WHEN status_changed THEN given.stalled::integer ELSE cases.stalled END
    FROM given CROSS JOIN LATERAL (
        SELECT number FROM cases WHERE number = given.number AND seq = given.expected
        FOR NO KEY UPDATE SKIP LOCKED
    ) AS locked
    WHERE given.name IS NULL AND cases.number = locked.number
    RETURNING given.id, cases.number
), stored AS (
    -- A map, since a join of two lists that the planner takes for short is quadratic.
    SELECT jsonb_object_agg(id, number) AS numbers
    FROM (TABLE started UNION ALL TABLE advanced) AS either
), logged AS (
    INSERT INTO commits (case_number, seq, at, outline, data, checksum, batch)
    SELECT (numbers ->> id)::bigint, seq, at, outline, data, checksum, (TABLE receipt)
    FROM stored, given WHERE numbers ? id
), dropped AS (
    DELETE FROM jobs USING stored,
        unnest($dropped_case_id::text[], $dropped_name::text[]) AS dropping (id, name)
    WHERE case_number = (numbers ->> id)::bigint AND jobs.name = dropping.name
), adding AS MATERIALIZED (
    SELECT (numbers ->> id)::bigint AS number, adding.*,
        CASE WHEN status IS NOT NULL THEN nextval('pgqueuer_id_seq') END AS ticket
    FROM stored, unnest(
        $job_case_id::text[], $job_name::text[], $job_address::text[], $job_due::bigint[],
        $job_set_at::bigint[], $ticket_queue::text[], $ticket_status::text[]
    ) WITH ORDINALITY AS adding (id, name, address, due, set_at, queue, status, ordinal)
    WHERE numbers ? id
), issued AS (
    INSERT INTO pgqueuer (id, priority, entrypoint, payload, dedupe_key, status, queue_manager_id)
    SELECT ticket, 0, queue, convert_to(number || ' ' || name, 'UTF8'),
        encode(sha256(convert_to(number || ' ' || name || ' ' || address, 'UTF8')), 'hex'),
        status::pgqueuer_status, CASE WHEN status = 'picked' THEN $node::uuid END
    FROM adding WHERE ticket IS NOT NULL
    ON CONFLICT DO NOTHING RETURNING id
), ticketed AS (
    SELECT number, name, address, due, set_at, ordinal,
        CASE WHEN ticket IN (TABLE issued) THEN ticket END AS ticket
    FROM adding
), added AS (
    INSERT INTO jobs (case_number, name, address, due, set_at, ticket)
    SELECT number, name, address, due, set_at, ticket FROM ticketed
    ON CONFLICT (case_number, name) DO UPDATE SET address = excluded.address, due = excluded.due,
        set_at = excluded.set_at, ticket = excluded.ticket, failures = 0, error = NULL
), learned AS ({add_trust})
SELECT
    coalesce(numbers, '{}')::text,
    ARRAY(
        SELECT id FROM given WHERE name IS NULL AND NOT coalesce(numbers ? id, false)
        AND expected = (SELECT seq FROM cases WHERE number = given.number)
    ),
    ARRAY(SELECT (ordinal, ticket) FROM ticketed WHERE ticket IS NOT NULL)
FROM stored

-- name: trust_sums
-- In the order of `trust.statements`. All nodes want these few rows, and within `append` they are
-- not held while a client takes its time.
SELECT tenant, capability, worker, sum(good), sum(bad), sum(observations), max(unit)
FROM stored, unnest(
    $outcome_case_id::text[], $outcome_tenant::text[],
    $outcome_worker::text[], $outcome_capability::text[],
    $outcome_good::float8[], $outcome_bad::float8[], $outcome_observations::float8[],
    $outcome_unit::float8[]
) AS outcomes (id, tenant, worker, capability, good, bad, observations, unit)
WHERE numbers ? id GROUP BY tenant, capability, worker
ORDER BY tenant COLLATE "C", capability COLLATE "C", worker COLLATE "C"

-- name: take_turn
SELECT pg_advisory_xact_lock(1667330917, 4)

-- name: void
-- It waits for the node's transaction if that is still under way.
INSERT INTO receipts (node, serial, void, notice) VALUES ($1, 0, $2, '')
ON CONFLICT (node) DO UPDATE SET void = excluded.void
RETURNING serial = void, batch

-- name: landed
SELECT id, number FROM commits JOIN cases ON number = case_number WHERE batch = $1

-- name: landed_tickets
SELECT cases.id, jobs.name, ticket
FROM commits JOIN cases ON number = commits.case_number JOIN jobs ON jobs.case_number = number
WHERE batch = $1 AND $2 = (SELECT queue_manager_id FROM pgqueuer WHERE id = ticket)

-- name: listen
-- A server that acknowledges commits before they are on disk is told not to, for this session.
SELECT (SELECT coalesce(max(place), 0) FROM feed), (
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'
)

-- name: forget_receipts
DELETE FROM receipts WHERE node IN (
    SELECT node FROM receipts WHERE at < now() - interval '7 days' FOR UPDATE SKIP LOCKED
)

-- name: changed_cases
SELECT place, tenant, id FROM feed CROSS JOIN LATERAL (
    SELECT tenant, id FROM commits CROSS JOIN LATERAL (
        SELECT tenant, id FROM cases WHERE number = case_number OFFSET 0
    ) AS owner
    WHERE batch = feed.batch OFFSET 0
) AS commits
WHERE place > $1

-- name: changes
SELECT place, position, id, seq, outline, at, checksum FROM feed CROSS JOIN LATERAL (
    SELECT position, id, seq, outline, at, checksum FROM commits CROSS JOIN LATERAL (
        SELECT id, tenant FROM cases WHERE number = case_number OFFSET 0
    ) AS owner
    WHERE batch = feed.batch AND tenant = $3 OFFSET 0
) AS commits
WHERE place >= $1 AND (place > $1 OR position > $2) ORDER BY place, position LIMIT $4

-- name: announce_presence
SELECT pg_advisory_lock_shared(key) FROM unnest($1::bigint[]) AS key

-- name: leave
SELECT pg_advisory_unlock_all(), pg_notify('casehub', '0 ' || $1)

-- name: present
SELECT DISTINCT classid::bigint << 32 | objid::bigint FROM pg_locks
WHERE locktype = 'advisory' AND objsubid = 1
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())

-- name: survey
-- About how many tickets wait in each queue, found by hopping through the index; for each address,
-- when a job next needs one; and whether any lease has run out.
WITH RECURSIVE queues (queue) AS (
    SELECT min(entrypoint) FROM pgqueuer WHERE status = 'queued'
    UNION ALL
    SELECT (SELECT min(entrypoint) FROM pgqueuer WHERE status = 'queued' AND entrypoint > queue)
    FROM queues WHERE queue IS NOT NULL
)
SELECT ARRAY(
    SELECT (queue, (
        SELECT count(*) FROM (
            SELECT FROM pgqueuer WHERE entrypoint = queue AND status = 'queued' LIMIT 1000
        ) AS queued
    )) FROM queues WHERE split_part(queue, E'\n', 1) = ANY ($1::text[])
), ARRAY(
    SELECT (served, (SELECT min(due) FROM jobs WHERE address = served AND ticket IS NULL))
    FROM unnest($1::text[]) AS served
), EXISTS (SELECT FROM pgqueuer WHERE status = 'picked' AND heartbeat < now() - $2::interval)

-- name: take_over
-- Tickets whose leases have run out go back to their queues. Their holders count as dead, unless
-- that is this node.
WITH lapsed AS MATERIALIZED (
    SELECT id, queue_manager_id AS holder, convert_from(payload, 'UTF8') AS job FROM pgqueuer
    WHERE status = 'picked' AND heartbeat < now() - $2::interval FOR UPDATE SKIP LOCKED
), suspected AS (
    UPDATE jobs SET deaths = 1 FROM lapsed CROSS JOIN LATERAL (
        SELECT case_number, name FROM jobs
        WHERE case_number = split_part(job, ' ', 1)::bigint
            AND name = substr(job, strpos(job, ' ') + 1) AND deaths = 0 AND holder <> $1
        FOR UPDATE SKIP LOCKED
    ) AS locked
    WHERE (jobs.case_number, jobs.name) = (locked.case_number, locked.name)
)
UPDATE pgqueuer SET status = 'queued', queue_manager_id = NULL FROM lapsed
WHERE pgqueuer.id = lapsed.id RETURNING entrypoint

-- name: lingering
-- Other nodes' tickets for work of a case that has no job any more.
SELECT FROM cases, pgqueuer, convert_from(payload, 'UTF8') AS job
WHERE cases.id = $1 AND pgqueuer.status = 'picked' AND queue_manager_id <> $2
    AND starts_with(job, number || ' work/') AND NOT EXISTS (
        SELECT FROM jobs WHERE case_number = number AND jobs.name = substr(job, strpos(job, ' ') + 1)
    )
LIMIT 1

-- name: issue
WITH fallen_due AS MATERIALIZED (
    SELECT case_number, name, nextval('pgqueuer_id_seq') AS ticket,
        (SELECT $1 || E'\n' || tenant FROM cases WHERE number = case_number) AS queue
    FROM (
        SELECT case_number, name FROM jobs WHERE address = $1 AND due <= $2 AND ticket IS NULL
        ORDER BY due LIMIT $3 FOR UPDATE SKIP LOCKED
    ) AS locked
), issued AS (
    INSERT INTO pgqueuer (id, priority, entrypoint, payload, dedupe_key, status)
    SELECT ticket, 0, coalesce(queue, $1), convert_to(case_number || ' ' || name, 'UTF8'),
        encode(sha256(convert_to(case_number || ' ' || name || ' ' || $1, 'UTF8')), 'hex'), 'queued'
    FROM fallen_due ON CONFLICT DO NOTHING RETURNING id, entrypoint
), noted AS (
    UPDATE jobs SET ticket = fallen_due.ticket FROM fallen_due
    WHERE (jobs.case_number, jobs.name) = (fallen_due.case_number, fallen_due.name)
        AND (fallen_due.ticket IN (SELECT id FROM issued)) IS TRUE
)
SELECT entrypoint, count(*) FROM issued GROUP BY entrypoint

-- name: jobs_of_tickets
SELECT claimed.ticket, job.*
FROM unnest($1::bigint[], $2::bigint[], $3::text[]) AS claimed (ticket, number, name)
CROSS JOIN LATERAL (
    SELECT tenant, id, jobs.name, address, due, failures, deaths, strikes FROM jobs, cases
    WHERE case_number = claimed.number AND jobs.name = claimed.name
        AND cases.number = claimed.number AND ticket = claimed.ticket AND due + 0 <= $4
    OFFSET 0
) AS job

-- name: hand_back
-- A ticket that another node has taken over is no longer this one's to give.
WITH spent AS (
    DELETE FROM pgqueuer WHERE id = ANY ($2::bigint[]) AND queue_manager_id IS NOT DISTINCT FROM $1
    RETURNING id, convert_from(payload, 'UTF8') AS job
)
UPDATE jobs SET ticket = NULL FROM spent
WHERE case_number = split_part(job, ' ', 1)::bigint AND name = substr(job, strpos(job, ' ') + 1)
    AND ticket = spent.id

-- name: due_jobs
SELECT case_number, name FROM jobs WHERE address = ANY ($1::text[]) AND due <= $2 LIMIT $3

-- name: next_due
SELECT min((SELECT min(due) FROM jobs WHERE address = wanted AND due > $2))
FROM unnest($1::text[]) AS wanted
