-- What a single outcome weighed when the row was first written. A statement that adds to the row
-- passes the present weight in this column.
ALTER TABLE trust ADD COLUMN unit DOUBLE PRECISION;

-- What became of a learned suggestion. `suggested` is its confidence. `agreed` is null unless it was
-- checked independently. `echo` is 1 while the solution is only the suggestion, followed.
ALTER TABLE precedents ADD COLUMN suggested DOUBLE PRECISION;
ALTER TABLE precedents ADD COLUMN agreed INTEGER;
ALTER TABLE precedents ADD COLUMN echo INTEGER NOT NULL DEFAULT 0;
CREATE INDEX precedents_checked ON precedents (shelf, suggested, agreed)
WHERE agreed IS NOT NULL AND data IS NOT NULL;
