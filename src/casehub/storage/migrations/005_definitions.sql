-- `data` is the checked model, and `checksum` covers the whole row.
-- Both are null in a row of format 1, whose `hash` is that of its `source`.
ALTER TABLE definitions ADD COLUMN data ${bytes};
ALTER TABLE definitions ADD COLUMN checksum TEXT;
