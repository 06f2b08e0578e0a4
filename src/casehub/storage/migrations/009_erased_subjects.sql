-- 1 where the subject has been erased, and a hold has kept the case.
ALTER TABLE subjects ADD COLUMN erased INTEGER NOT NULL DEFAULT 0;
CREATE INDEX subjects_erased ON subjects (case_number) WHERE erased = 1;

-- Those cases and their descendants. They leave no precedent, and no memory about that subject.
CREATE VIEW withheld_cases AS
WITH RECURSIVE withheld (id, subject) AS (
    SELECT id, subject FROM subjects JOIN cases ON number = case_number WHERE subjects.erased = 1
    UNION
    SELECT cases.id, subject FROM withheld JOIN cases ON cases.parent = withheld.id
)
SELECT id, subject FROM withheld;
