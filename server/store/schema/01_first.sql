-- Times are Unix seconds, credit is in millionths, and hashes are SHA-256 in hexadecimal. The
-- numbers of states and purposes are those of the enums in records.h.

CREATE TABLE projects (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  priority INTEGER NOT NULL,
  paused INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE units (
  id INTEGER PRIMARY KEY,
  project_id INTEGER NOT NULL REFERENCES projects,
  analysis TEXT NOT NULL,
  operations REAL NOT NULL,
  state INTEGER NOT NULL DEFAULT 0,
  parked INTEGER NOT NULL DEFAULT 0,
  available_at REAL NOT NULL DEFAULT 0,
  result_id INTEGER REFERENCES results  -- The accepted result that stands for the unit.
) STRICT;
CREATE INDEX unfinished_units ON units (project_id, state, analysis, available_at) WHERE state != 3;

-- Apart from units, whose small rows change often.
CREATE TABLE unit_inputs (
  unit_id INTEGER PRIMARY KEY REFERENCES units,
  name TEXT NOT NULL,
  digest TEXT NOT NULL UNIQUE,  -- Of project, samples and settings.
  samples_sha256 TEXT NOT NULL,
  samples_size_bytes INTEGER NOT NULL,
  max_result_bytes INTEGER NOT NULL,
  added_at REAL NOT NULL,
  settings BLOB NOT NULL
) STRICT;

CREATE TABLE unit_counts (
  project_id INTEGER NOT NULL REFERENCES projects,
  state INTEGER NOT NULL,
  units INTEGER NOT NULL,
  PRIMARY KEY (project_id, state)
) STRICT, WITHOUT ROWID;
CREATE TRIGGER count_new_unit AFTER INSERT ON units BEGIN
  INSERT INTO unit_counts VALUES (new.project_id, new.state, 1)
    ON CONFLICT DO UPDATE SET units = units + 1;
END;
CREATE TRIGGER count_changed_unit AFTER UPDATE OF state ON units BEGIN
  UPDATE unit_counts SET units = units - 1 WHERE project_id = old.project_id AND state = old.state;
  INSERT INTO unit_counts VALUES (new.project_id, new.state, 1)
    ON CONFLICT DO UPDATE SET units = units + 1;
END;

CREATE TABLE unit_failures (
  unit_id INTEGER NOT NULL REFERENCES units,
  host_id INTEGER NOT NULL REFERENCES hosts,
  failed_at REAL NOT NULL,
  reason TEXT NOT NULL
) STRICT;
CREATE INDEX failures_by_unit ON unit_failures (unit_id);

CREATE TABLE teams (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE COLLATE NOCASE,
  created_at REAL NOT NULL
) STRICT;

CREATE TABLE accounts (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  key_hash TEXT UNIQUE,  -- NULL once the account is deleted.
  team_id INTEGER REFERENCES teams,
  banned INTEGER NOT NULL DEFAULT 0,
  created_at REAL NOT NULL
) STRICT;

CREATE TABLE invitations (
  code_hash TEXT PRIMARY KEY,
  uses_left INTEGER NOT NULL
) STRICT;

CREATE TABLE hosts (
  id INTEGER PRIMARY KEY,
  account_id INTEGER NOT NULL REFERENCES accounts,
  token_hash TEXT UNIQUE,
  cloned_from INTEGER REFERENCES hosts,
  session INTEGER NOT NULL DEFAULT 0,
  revoked INTEGER NOT NULL DEFAULT 0,
  banned INTEGER NOT NULL DEFAULT 0,
  name TEXT NOT NULL DEFAULT '',
  operating_system TEXT NOT NULL DEFAULT '',
  cpu_model TEXT NOT NULL DEFAULT '',
  cpu_cores INTEGER NOT NULL DEFAULT 0,
  memory_bytes INTEGER NOT NULL DEFAULT 0,
  created_at REAL NOT NULL,
  seen_at REAL NOT NULL
) STRICT;
CREATE INDEX hosts_by_account ON hosts (account_id);
CREATE INDEX clones_by_origin ON hosts (cloned_from) WHERE cloned_from IS NOT NULL;

CREATE TABLE models (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE devices (
  id INTEGER PRIMARY KEY,
  host_id INTEGER NOT NULL REFERENCES hosts,
  uuid TEXT NOT NULL,
  driver TEXT NOT NULL,
  model_id INTEGER NOT NULL REFERENCES models,
  kind INTEGER NOT NULL,
  memory_bytes INTEGER NOT NULL,
  measured_operations REAL NOT NULL DEFAULT 0,
  measured_s REAL NOT NULL DEFAULT 0,
  accepted_results INTEGER NOT NULL DEFAULT 0,
  good_replicas INTEGER NOT NULL DEFAULT 0,
  strikes INTEGER NOT NULL DEFAULT 0,
  rest_until REAL NOT NULL DEFAULT 0,
  reported_at REAL NOT NULL DEFAULT 0,
  seen_at REAL NOT NULL,
  UNIQUE (host_id, uuid, driver, model_id)
) STRICT;
CREATE INDEX devices_by_last_seen ON devices (seen_at);

-- Devices that get no work. An empty field matches anything.
CREATE TABLE blocks (
  model TEXT NOT NULL,
  driver TEXT NOT NULL,
  client_version TEXT NOT NULL,
  UNIQUE (model, driver, client_version)
) STRICT;

CREATE TABLE leases (
  id INTEGER PRIMARY KEY,
  unit_id INTEGER NOT NULL REFERENCES units,
  host_id INTEGER NOT NULL REFERENCES hosts,
  device_id INTEGER NOT NULL REFERENCES devices,
  purpose INTEGER NOT NULL,
  state INTEGER NOT NULL DEFAULT 0,
  issued_at REAL NOT NULL,
  progressed_at REAL NOT NULL,
  deadline REAL NOT NULL,
  fraction_done REAL NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX active_leases_by_host ON leases (host_id) WHERE state = 0;
CREATE INDEX active_leases_by_unit ON leases (unit_id) WHERE state = 0;
CREATE INDEX active_leases_by_deadline ON leases (deadline) WHERE state = 0;

CREATE TABLE results (
  id INTEGER PRIMARY KEY,
  lease_id INTEGER NOT NULL UNIQUE,  -- It outlives the lease.
  unit_id INTEGER NOT NULL REFERENCES units,
  device_id INTEGER NOT NULL REFERENCES devices,
  client_version TEXT NOT NULL,
  is_replica INTEGER NOT NULL,
  state INTEGER NOT NULL DEFAULT 0,
  confirmed INTEGER NOT NULL DEFAULT 0,
  credit INTEGER NOT NULL DEFAULT 0,
  worth INTEGER NOT NULL DEFAULT 0,  -- What it earns if it is paid.
  reason TEXT NOT NULL DEFAULT '',
  reported_at REAL NOT NULL,
  elapsed_s REAL NOT NULL,
  claimed_compute_s REAL NOT NULL,
  claimed_energy_joules REAL NOT NULL
) STRICT;
CREATE INDEX results_by_unit ON results (unit_id);
CREATE INDEX results_by_device ON results (device_id);

CREATE TABLE result_records (
  result_id INTEGER PRIMARY KEY REFERENCES results,
  records BLOB NOT NULL  -- A v1.Result as the server recomputed it, without the trace.
) STRICT;

-- The queue of unchecked results, whose bytes lie in the upload spool.
CREATE TABLE checks (
  result_id INTEGER PRIMARY KEY REFERENCES results,
  segment INTEGER NOT NULL,
  start INTEGER NOT NULL,
  size_bytes INTEGER NOT NULL,
  sha256 TEXT NOT NULL,
  not_before REAL NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX postponed_checks ON checks (not_before) WHERE not_before > 0;

-- Results to withdraw after their device's fault, a few at a time.
CREATE TABLE doubts (result_id INTEGER PRIMARY KEY REFERENCES results) STRICT;

CREATE TABLE wanted_replicas (
  id INTEGER PRIMARY KEY,
  unit_id INTEGER NOT NULL UNIQUE REFERENCES units,
  device_id INTEGER NOT NULL REFERENCES devices,
  project_id INTEGER NOT NULL REFERENCES projects,
  analysis TEXT NOT NULL,
  best_distance INTEGER NOT NULL,
  taken INTEGER NOT NULL DEFAULT 0,
  wanted_at REAL NOT NULL
) STRICT;
CREATE INDEX open_replicas ON wanted_replicas (project_id, analysis) WHERE taken = 0;
CREATE INDEX replicas_by_device ON wanted_replicas (device_id);
CREATE INDEX replicas_by_age ON wanted_replicas (wanted_at);

CREATE TABLE ledger (
  id INTEGER PRIMARY KEY,
  result_id INTEGER NOT NULL REFERENCES results,
  project_id INTEGER NOT NULL REFERENCES projects,
  account_id INTEGER NOT NULL REFERENCES accounts,
  team_id INTEGER REFERENCES teams,
  host_id INTEGER NOT NULL REFERENCES hosts,
  model_id INTEGER NOT NULL REFERENCES models,
  credit INTEGER NOT NULL CHECK (credit != 0),  -- Negative for a reversal.
  entered_at REAL NOT NULL
) STRICT;
CREATE UNIQUE INDEX one_grant_and_one_reversal ON ledger (result_id, credit < 0);
CREATE TRIGGER ledger_keeps_its_values BEFORE UPDATE ON ledger BEGIN
  SELECT raise(ABORT, 'the ledger is append-only');
END;
CREATE TRIGGER ledger_keeps_its_rows BEFORE DELETE ON ledger BEGIN
  SELECT raise(ABORT, 'the ledger is append-only');
END;

-- The ledger's sums, for each account, team, host, model and project.
CREATE TABLE totals (
  board INTEGER NOT NULL,
  subject_id INTEGER NOT NULL,
  project_id INTEGER NOT NULL,
  credit INTEGER NOT NULL,
  units INTEGER NOT NULL,
  recent_credit REAL NOT NULL,  -- Credits a day, as of recent_at.
  recent_at REAL NOT NULL,
  PRIMARY KEY (board, subject_id, project_id)
) STRICT, WITHOUT ROWID;
