-- The data folder that the backup was made of, and the stamp by which to know it again.
ALTER TABLE backup_moment ADD COLUMN origin TEXT NOT NULL DEFAULT '';
ALTER TABLE backup_moment ADD COLUMN origin_stamp TEXT NOT NULL DEFAULT '';
-- A RestoreState.
ALTER TABLE backup_moment ADD COLUMN state INTEGER NOT NULL DEFAULT 0;
UPDATE backup_moment SET state = 3 WHERE first_served_at NOT NULL;

-- It may have been shut out since the backup, and waits for `gpuserver admit`.
ALTER TABLE accounts ADD COLUMN held INTEGER NOT NULL DEFAULT 0;
ALTER TABLE hosts ADD COLUMN held INTEGER NOT NULL DEFAULT 0;
CREATE INDEX held_hosts ON hosts (account_id) WHERE held;
