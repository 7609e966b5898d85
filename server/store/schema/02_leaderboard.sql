-- Consent to be in the BOINC statistics files. Those who took it back, or deleted an account that
-- had given it, have a time of withdrawal, so that credit sites can be told to forget them.
ALTER TABLE accounts ADD COLUMN shares_stats INTEGER NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN stats_withdrawn_at REAL;

-- Who has been renamed, banned, unbanned or deleted, for the rankings in a server's memory. A later
-- change has a higher id, and replaces the earlier one.
CREATE TABLE listing_changes (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  board INTEGER NOT NULL,
  subject_id INTEGER NOT NULL,
  UNIQUE (board, subject_id)
) STRICT;
CREATE TRIGGER note_changed_account AFTER UPDATE OF name, key_hash, banned ON accounts
WHEN old.name != '' BEGIN
  INSERT OR REPLACE INTO listing_changes VALUES (NULL, 1, new.id);
END;
CREATE TRIGGER note_changed_host AFTER UPDATE OF banned ON hosts BEGIN
  INSERT OR REPLACE INTO listing_changes VALUES (NULL, 3, new.id);
END;
CREATE INDEX hidden_accounts ON accounts (id) WHERE banned OR key_hash IS NULL;
CREATE INDEX banned_hosts ON hosts (id) WHERE banned;

-- The next two tables sum the ledger up to this entry. Readers add the later ones themselves.
CREATE TABLE history_mark (ledger_id INTEGER NOT NULL) STRICT;
INSERT INTO history_mark VALUES (0);

-- By the hour and by the day. Time leads the key, so that new credit lands on few pages.
CREATE TABLE credit_history (
  step_s INTEGER NOT NULL,
  step INTEGER NOT NULL,  -- Counted from 1970.
  board INTEGER NOT NULL,
  subject_id INTEGER NOT NULL,  -- 0 on the board of projects.
  project_id INTEGER NOT NULL,
  credit INTEGER NOT NULL,
  units INTEGER NOT NULL,
  PRIMARY KEY (step_s, step, board, subject_id, project_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE model_figures (
  model_id INTEGER NOT NULL,
  project_id INTEGER NOT NULL,
  milliseconds INTEGER NOT NULL,
  metered_units INTEGER NOT NULL,  -- Those with a believable energy.
  millijoules INTEGER NOT NULL,
  PRIMARY KEY (model_id, project_id)
) STRICT, WITHOUT ROWID;
