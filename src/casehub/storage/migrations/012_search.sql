-- What lists show of a case, and what it is found by. All of it follows from the logs.

-- A case's label and its fields, as JSON. One whose definition has neither has no row.
CREATE TABLE captions (case_number BIGINT PRIMARY KEY, label ${bytes}, fields ${bytes} NOT NULL);

-- Each value of a field, under the field's name, and each word of a caption, under the empty name.
-- storage/terms.py says how they are spelt.
CREATE TABLE terms (
    case_number BIGINT NOT NULL,
    name TEXT NOT NULL,
    term ${bytes} NOT NULL,
    tenant TEXT NOT NULL,
    PRIMARY KEY (case_number, name, term)
) ${clustered};
CREATE INDEX terms_by_term ON terms (tenant, name, term, case_number);

-- Each word of an open task's title, spelt in the same way.
CREATE TABLE title_terms (
    task_number BIGINT NOT NULL,
    term ${bytes} NOT NULL,
    tenant TEXT NOT NULL,
    case_number BIGINT NOT NULL,
    PRIMARY KEY (task_number, term)
) ${clustered};
CREATE INDEX title_terms_by_term ON title_terms (tenant, term, case_number);

-- The faults that wait for a retry. `folded` is their text as a search compares it.
CREATE TABLE faults (
    case_number BIGINT PRIMARY KEY,
    tenant TEXT NOT NULL,
    fault ${bytes} NOT NULL,
    folded TEXT NOT NULL,
    cause TEXT NOT NULL
);
CREATE INDEX faults_by_tenant ON faults (tenant, case_number);

-- The sub-cases that a case has started. A key is the parent's data, and goes with the parent.
CREATE TABLE children (
    case_number BIGINT NOT NULL,
    child TEXT NOT NULL,
    binding TEXT NOT NULL,
    key ${bytes} NOT NULL,
    PRIMARY KEY (case_number, child)
) ${clustered};

-- Cases whose faults or children are older than those two tables. SQL cannot fold a log, so the
-- first list that needs one of them does.
CREATE TABLE unindexed (case_number BIGINT PRIMARY KEY);
INSERT INTO unindexed SELECT number FROM cases
WHERE erased = 0 AND (
    status IN ('FAULTED', 'SUSPENDED')
    OR EXISTS (SELECT 1 FROM cases AS child WHERE child.parent = cases.id)
    OR EXISTS (SELECT 1 FROM jobs WHERE case_number = number AND jobs.name LIKE 'start-child/%')
);

-- A start key is stored as a digest that includes these, so a search tries each pair.
CREATE TABLE definition_names (
    namespace TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (namespace, name)
) ${clustered};
INSERT INTO definition_names SELECT DISTINCT namespace, name FROM cases;

CREATE INDEX jobs_parked ON jobs (case_number) WHERE due IS NULL;
