-- The latest calls of each worker that has a `rate`, numbered as they began. With a rate of n, a
-- call may begin once the nth before it no longer counts.
CREATE TABLE turns (
    address TEXT NOT NULL,
    number BIGINT NOT NULL,
    holder TEXT NOT NULL,
    counts_until BIGINT NOT NULL,
    PRIMARY KEY (address, number)
);
CREATE INDEX turns_by_holder ON turns (holder);

-- Jobs that wait for a turn: see `in_line` in case/model/jobs.py.
CREATE INDEX jobs_in_line ON jobs (address, due) WHERE due >= 2305843009213693952;
