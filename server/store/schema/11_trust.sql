-- Other samples for a unit, with signals planted in them. A lease that names one is an ordinary
-- lease of that unit, but its result never stands for the unit.
CREATE TABLE test_units (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  unit_id INTEGER NOT NULL REFERENCES units,
  state INTEGER NOT NULL,
  account_id INTEGER REFERENCES accounts,  -- That was given it.
  has_every_type INTEGER NOT NULL,
  samples_sha256 TEXT NOT NULL,
  planted BLOB NOT NULL  -- A v1.Result with the planted detections.
) STRICT;
CREATE INDEX tests_by_unit ON test_units (unit_id);
CREATE INDEX tests_in_stock ON test_units (state) WHERE state = 0;
CREATE INDEX tests_by_account ON test_units (account_id) WHERE state = 1;

-- These outlive the test.
ALTER TABLE leases ADD COLUMN test_id INTEGER;
ALTER TABLE results ADD COLUMN test_id INTEGER;
CREATE INDEX open_test_leases ON leases (test_id) WHERE test_id NOT NULL AND state <= 1;
CREATE INDEX unchecked_tests ON results (device_id) WHERE test_id NOT NULL AND state = 0;

ALTER TABLE results ADD COLUMN is_local INTEGER NOT NULL DEFAULT 0;  -- From the operator's machine.
ALTER TABLE units ADD COLUMN was_leased INTEGER NOT NULL DEFAULT 0;

-- Since the device's trust was last reset.
ALTER TABLE devices ADD COLUMN reports INTEGER NOT NULL DEFAULT 0;
ALTER TABLE devices ADD COLUMN passed_tests INTEGER NOT NULL DEFAULT 0;
ALTER TABLE devices ADD COLUMN void_tests INTEGER NOT NULL DEFAULT 0;
ALTER TABLE devices ADD COLUMN awaits_test_since REAL NOT NULL DEFAULT 0;

ALTER TABLE wanted_replicas ADD COLUMN last_taken_at REAL NOT NULL DEFAULT 0;

-- A lease is unearned if its account's accepted work does not cover it, and a unit if it waits for
-- nothing but such leases. The time is that of the first, since a result last stood.
ALTER TABLE leases ADD COLUMN unearned INTEGER NOT NULL DEFAULT 0;
ALTER TABLE units ADD COLUMN unearned INTEGER NOT NULL DEFAULT 0;
ALTER TABLE units ADD COLUMN unearned_since REAL;
CREATE INDEX unearned_units ON units (project_id, analysis, unearned_since) WHERE unearned;
CREATE TABLE unearned_counts (
  project_id INTEGER PRIMARY KEY REFERENCES projects,
  units INTEGER NOT NULL
) STRICT;
CREATE TRIGGER count_unearned_unit AFTER UPDATE OF unearned ON units
WHEN new.unearned != old.unearned BEGIN
  INSERT INTO unearned_counts VALUES (new.project_id, new.unearned - old.unearned)
    ON CONFLICT DO UPDATE SET units = units + excluded.units;
END;

-- Each account's active leases and unchecked results.
CREATE TABLE holdings (account_id INTEGER PRIMARY KEY, units INTEGER NOT NULL) STRICT;
INSERT INTO holdings SELECT account_id, count(*) FROM hosts h JOIN (
  SELECT host_id FROM leases WHERE state = 0
  UNION ALL SELECT host_id FROM checks JOIN results r ON r.id = result_id
    JOIN devices d ON d.id = device_id) ON h.id = host_id
  GROUP BY account_id;
CREATE TRIGGER hold_new_lease AFTER INSERT ON leases WHEN new.state = 0 BEGIN
  INSERT INTO holdings VALUES ((SELECT account_id FROM hosts WHERE id = new.host_id), 1)
    ON CONFLICT DO UPDATE SET units = units + 1;
END;
CREATE TRIGGER hold_changed_lease AFTER UPDATE OF state ON leases
WHEN (new.state = 0) != (old.state = 0) BEGIN
  INSERT INTO holdings VALUES ((SELECT account_id FROM hosts WHERE id = new.host_id), 1)
    ON CONFLICT DO UPDATE SET units = units + iif(new.state = 0, 1, -1);
END;
CREATE TRIGGER hold_new_result AFTER INSERT ON results WHEN new.state = 0 BEGIN
  INSERT INTO holdings VALUES ((SELECT account_id FROM devices d JOIN hosts h ON h.id = host_id
                                WHERE d.id = new.device_id), 1)
    ON CONFLICT DO UPDATE SET units = units + 1;
END;
CREATE TRIGGER hold_no_checked_result AFTER UPDATE OF state ON results
WHEN old.state = 0 AND new.state != 0 BEGIN
  UPDATE holdings SET units = units - 1 WHERE account_id =
    (SELECT account_id FROM devices d JOIN hosts h ON h.id = host_id WHERE d.id = new.device_id);
END;

-- Only a failure that counts can delay or park its unit for other accounts.
ALTER TABLE unit_failures ADD COLUMN account_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE unit_failures ADD COLUMN counts INTEGER NOT NULL DEFAULT 1;
UPDATE unit_failures SET account_id = (SELECT account_id FROM hosts WHERE id = host_id);
DROP INDEX failures_by_unit;
CREATE INDEX failures_by_unit ON unit_failures (unit_id, account_id);
CREATE INDEX counted_failures ON unit_failures (account_id) WHERE counts;
CREATE INDEX uncounted_failures ON unit_failures (failed_at) WHERE NOT counts;
