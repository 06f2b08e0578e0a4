-- Which rules split the text into words. All versions split ASCII alike.
ALTER TABLE casehub.memory_facts ADD COLUMN words_version smallint NOT NULL DEFAULT 1;
CREATE INDEX memory_facts_with_old_words ON casehub.memory_facts (scope)
WHERE words_version < 2 AND length <> octet_length(text);
