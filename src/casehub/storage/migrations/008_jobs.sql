-- From here on, a job that is due at once has a negative `due`: see `at_once` in case/model/jobs.py.

-- What the clock said when a due time was worked out from it. If that is still to come, the clock
-- has been set back since.
ALTER TABLE jobs ADD COLUMN set_at BIGINT;
CREATE INDEX jobs_by_setting ON jobs (set_at) WHERE set_at IS NOT NULL;

-- How many processes have died while the job may have been running, and how many of those in a row
-- during its own turn: see jobs/quarantine.py.
ALTER TABLE jobs ADD COLUMN deaths INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN strikes INTEGER NOT NULL DEFAULT 0;
