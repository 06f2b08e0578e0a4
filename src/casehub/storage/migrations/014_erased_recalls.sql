-- 1 if an erasure has taken some of what the case recalled, so that a replay cannot know its context.
ALTER TABLE cases ADD COLUMN recalls_erased INTEGER NOT NULL DEFAULT 0;

-- An earlier erasure shows where it has left no row, or a gap.
UPDATE cases SET recalls_erased = 1 WHERE has_recalls = 1 AND coalesce((
    SELECT max(ordinal) + 1 - count(*) FROM recalls WHERE case_number = cases.number
), 1) > 0;
