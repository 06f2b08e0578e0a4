-- name: members
SELECT epoch, kind, name, offers, observes, rank FROM epoch LEFT JOIN roster ON 1 = 1
ORDER BY rank, name

-- name: enrol
INSERT INTO roster (kind, name, offers, observes, rank) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (kind, name, offers) DO UPDATE SET observes = excluded.observes, rank = excluded.rank

-- name: retire
DELETE FROM roster WHERE kind = $1 AND name = $2 AND offers = $3

-- name: drop_jobs
DELETE FROM jobs WHERE address = $1

-- name: next_epoch
-- traits: raises_epoch
UPDATE epoch SET epoch = epoch + 1
