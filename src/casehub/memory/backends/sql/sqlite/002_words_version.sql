-- Which rules split the text into words. All versions split ASCII alike.
ALTER TABLE memory_facts ADD COLUMN words_version INTEGER NOT NULL DEFAULT 1;
CREATE INDEX memory_facts_with_old_words ON memory_facts (scope)
WHERE words_version < 2 AND words IS NOT NULL;
