-- Rows of format 1 have no checksum. storage/checksums.py says what each one covers.
ALTER TABLE commits ADD COLUMN checksum BIGINT;
ALTER TABLE snapshots ADD COLUMN checksum BIGINT;
ALTER TABLE recalls ADD COLUMN checksum BIGINT;

-- How many rows the case has in `recalls`, so that a lost one is told from an erased one.
ALTER TABLE cases ADD COLUMN recall_count INTEGER;
