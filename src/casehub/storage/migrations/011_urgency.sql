-- A task's place by urgency, with the most urgent lowest. `on_time` is 0 once it is overdue and 1
-- until then, `rank` is its priority negated, and `due` is the largest number if it has no deadline.
-- An earlier release's task has an `on_time` of -1, until a list by urgency or a search needs it.
ALTER TABLE tasks ADD COLUMN on_time INTEGER NOT NULL DEFAULT -1;
ALTER TABLE tasks ADD COLUMN rank DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN due BIGINT NOT NULL DEFAULT 0;

ALTER TABLE inbox ADD COLUMN on_time INTEGER NOT NULL DEFAULT -1;
ALTER TABLE inbox ADD COLUMN rank DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE inbox ADD COLUMN due BIGINT NOT NULL DEFAULT 0;
CREATE INDEX inbox_by_urgency ON inbox (tenant, audience, on_time, rank, due, task_number);
CREATE INDEX inbox_unranked ON inbox (tenant, task_number) WHERE on_time < 0;
