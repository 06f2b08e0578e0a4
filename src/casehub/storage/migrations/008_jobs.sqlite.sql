-- Tenants take turns at an address. The new index takes the old one's place, so that a step writes
-- no more than before.
ALTER TABLE jobs ADD COLUMN tenant TEXT NOT NULL DEFAULT '';
UPDATE jobs SET tenant = coalesce((SELECT tenant FROM cases WHERE number = case_number), '');
DROP INDEX jobs_by_address;
CREATE INDEX jobs_by_tenant ON jobs (address, tenant, due);
