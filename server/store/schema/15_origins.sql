ALTER TABLE folder_identity ADD COLUMN path TEXT NOT NULL DEFAULT '';  -- Where it was last used.
ALTER TABLE folder_identity ADD COLUMN earlier_path TEXT NOT NULL DEFAULT '';  -- The use before.
ALTER TABLE backup_moment ADD COLUMN original_stamp TEXT;  -- Set by a restore's first use.
UPDATE backup_moment SET original_stamp = 'unknown' WHERE state != 0;
