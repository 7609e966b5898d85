CREATE TABLE server_secrets (
  signing_key TEXT NOT NULL,  -- For what a host must be able to prove after a backup is restored.
  site_token TEXT NOT NULL    -- Shows private signals on the site.
) STRICT;
INSERT INTO server_secrets VALUES (lower(hex(randomblob(32))), lower(hex(randomblob(24))));

ALTER TABLE invitations RENAME TO unnumbered_invitations;
CREATE TABLE invitations (
  id INTEGER PRIMARY KEY,
  code_hash TEXT NOT NULL UNIQUE,
  printed_code TEXT,  -- Only that of the join command is kept, to be printed at each start.
  uses_left INTEGER,  -- NULL for any number, and 0 once it is cancelled.
  accounts INTEGER NOT NULL DEFAULT 0,
  note TEXT NOT NULL DEFAULT '',
  created_at REAL
) STRICT;
INSERT INTO invitations (code_hash, uses_left) SELECT * FROM unnumbered_invitations;
DROP TABLE unnumbered_invitations;

ALTER TABLE accounts ADD COLUMN rig_key_hash TEXT;
CREATE UNIQUE INDEX accounts_by_rig_key ON accounts (rig_key_hash) WHERE rig_key_hash NOT NULL;
-- Random. After a restore, the id of an account that was lost goes to another.
ALTER TABLE accounts ADD COLUMN uid TEXT NOT NULL DEFAULT '';
UPDATE accounts SET uid = lower(hex(randomblob(16)));
CREATE UNIQUE INDEX accounts_by_uid ON accounts (uid) WHERE uid != '';

-- It has a row in a backup, and so in a server that was restored from one.
CREATE TABLE backup_moment (made_at REAL NOT NULL, first_served_at REAL) STRICT;

-- A project with nothing in it yet is as good as new.
UPDATE projects SET private_signals = 1 WHERE id NOT IN (SELECT project_id FROM unit_counts);
