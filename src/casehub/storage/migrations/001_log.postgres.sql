-- pgqueuer's own tables are installed before this runs.
-- Advisory locks (1667330917, N) are ours: that number spells "case".

CREATE TABLE schema_version (version INTEGER NOT NULL);
INSERT INTO schema_version VALUES (0);

-- The epoch's fence. Commits share lock 2, and raising the epoch takes it alone. A row lock would
-- not do: those who share one overtake a writer that waits for it, without end.
CREATE FUNCTION hold_epoch(known_version INTEGER) RETURNS BIGINT LANGUAGE plpgsql AS $body$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(1667330917, 2);
    -- Each statement of a volatile function sees what was committed while it waited.
    IF (SELECT version FROM casehub.schema_version) > known_version THEN
        RAISE 'a newer release has upgraded the schema, so upgrade casehub here too';
    END IF;
    RETURN (SELECT epoch FROM casehub.epoch);
END $body$;

CREATE FUNCTION await_commits() RETURNS TRIGGER LANGUAGE plpgsql AS $body$
BEGIN
    PERFORM pg_advisory_xact_lock(1667330917, 2);
    RETURN NULL;
END $body$;
CREATE TRIGGER await_commits BEFORE UPDATE ON epoch EXECUTE FUNCTION await_commits();

-- The last transaction of each node, by which it learns the outcome after a broken connection.
-- A node counts its transactions in `serial`, and those up to `void` may no longer land.
CREATE TABLE receipts (
    node UUID PRIMARY KEY,
    serial BIGINT NOT NULL,
    void BIGINT NOT NULL DEFAULT 0,
    batch BIGSERIAL,
    notice TEXT NOT NULL,
    at TIMESTAMPTZ NOT NULL DEFAULT now()
);

-- Positions are handed out before a transaction ends, so a reader that went by them would skip a
-- slow one. A batch gets its `place` inside COMMIT, under lock 3, so places appear in order. No
-- client runs while that lock is held, and so a paused one cannot keep it.
ALTER TABLE commits ADD COLUMN batch BIGINT;
CREATE INDEX commits_by_batch ON commits (batch);
CREATE TABLE feed (place BIGSERIAL PRIMARY KEY, batch BIGINT NOT NULL UNIQUE);

CREATE FUNCTION publish() RETURNS TRIGGER LANGUAGE plpgsql AS $body$
DECLARE
    given BIGINT := 0;
BEGIN
    IF EXISTS (SELECT FROM casehub.commits WHERE batch = NEW.batch) THEN
        PERFORM pg_advisory_xact_lock(1667330917, 3);
        INSERT INTO casehub.feed (batch) VALUES (NEW.batch) RETURNING place INTO given;
    END IF;
    PERFORM pg_notify('casehub', given || ' ' || NEW.notice);
    RETURN NULL;
END $body$;
CREATE CONSTRAINT TRIGGER publish AFTER INSERT OR UPDATE OF serial ON receipts
DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.serial > 0) EXECUTE FUNCTION publish();

CREATE FUNCTION unpublish() RETURNS TRIGGER LANGUAGE plpgsql AS $body$
BEGIN
    DELETE FROM casehub.feed WHERE batch = ANY (ARRAY(SELECT DISTINCT batch FROM gone))
    AND NOT EXISTS (SELECT FROM casehub.commits WHERE commits.batch = feed.batch);
    RETURN NULL;
END $body$;
CREATE TRIGGER unpublish AFTER DELETE ON commits REFERENCING OLD TABLE AS gone
EXECUTE FUNCTION unpublish();

-- A ticket is the row in pgqueuer's table that delivers a job. A job has none until it is due.
ALTER TABLE jobs ADD COLUMN ticket BIGINT;
CREATE INDEX jobs_without_ticket ON jobs (address, due) WHERE ticket IS NULL;

-- A ticket that a node holds stays with it, so a job that is dropped and added again while it runs
-- does not start a second time.
CREATE FUNCTION withdraw_ticket() RETURNS TRIGGER LANGUAGE plpgsql AS $body$
BEGIN
    DELETE FROM casehub.pgqueuer WHERE id = (
        SELECT id FROM casehub.pgqueuer WHERE id = OLD.ticket AND queue_manager_id IS NULL
        FOR UPDATE SKIP LOCKED
    );
    RETURN NULL;
END $body$;
CREATE TRIGGER withdraw_ticket AFTER DELETE ON jobs
FOR EACH ROW WHEN (OLD.ticket IS NOT NULL) EXECUTE FUNCTION withdraw_ticket();

-- Nothing reads pgqueuer's log, so nothing enters it.
CREATE FUNCTION discard() RETURNS TRIGGER LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TRIGGER discard BEFORE INSERT ON pgqueuer_log FOR EACH ROW EXECUTE FUNCTION discard();

-- It fires for every statement and names no address, so every node would look after every commit.
ALTER TABLE pgqueuer DISABLE TRIGGER tg_pgqueuer_changed;

-- Rows here live for milliseconds.
ALTER TABLE jobs SET (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_cost_delay = 0);
ALTER TABLE pgqueuer SET (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_cost_delay = 0);
