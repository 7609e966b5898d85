-- All of this follows from the standing results. To merge by new rules, a later migration need only
-- queue the units again, and the signals keep their ids.

-- Units whose standing result has changed since it was merged.
CREATE TABLE unmerged_units (unit_id INTEGER PRIMARY KEY REFERENCES units) STRICT;
INSERT INTO unmerged_units SELECT id FROM units WHERE result_id IS NOT NULL;
CREATE TRIGGER merge_changed_unit AFTER UPDATE OF result_id ON units
WHEN new.result_id IS NOT old.result_id BEGIN
  INSERT INTO unmerged_units VALUES (new.id) ON CONFLICT DO NOTHING;
END;

-- Those that have standing pieces, for finding a unit's neighbours.
CREATE TABLE merged_units (
  unit_id INTEGER PRIMARY KEY REFERENCES units,
  result_id INTEGER NOT NULL REFERENCES results,
  recording_id INTEGER REFERENCES recordings,
  era INTEGER NOT NULL,  -- Of 300 s, in which the unit starts.
  start_s REAL NOT NULL,
  center_hz REAL NOT NULL
) STRICT;
CREATE INDEX merged_units_by_place ON merged_units (recording_id, era, center_hz);

CREATE TABLE signal_ids (
  id INTEGER PRIMARY KEY,
  merged_into INTEGER
) STRICT;

-- What one unit saw of a signal. When its result falls, it stays on to hand its id to the next.
CREATE TABLE signal_pieces (
  id INTEGER PRIMARY KEY,
  unit_id INTEGER NOT NULL REFERENCES units,
  signal_id INTEGER NOT NULL REFERENCES signal_ids,
  standing INTEGER NOT NULL,
  members TEXT NOT NULL,  -- A JSON array of indices into the result's detections.
  evidence REAL NOT NULL,
  time_s REAL NOT NULL,
  power REAL NOT NULL,
  noise_chance REAL NOT NULL,
  first_s REAL NOT NULL,
  last_s REAL NOT NULL,
  low_hz REAL NOT NULL,
  high_hz REAL NOT NULL,
  detections INTEGER NOT NULL
) STRICT;
CREATE INDEX pieces_by_unit ON signal_pieces (unit_id);
CREATE INDEX pieces_by_signal ON signal_pieces (signal_id, standing, evidence);

-- A piece's hits, less its side effects.
CREATE TABLE signal_hits (
  piece_id INTEGER NOT NULL REFERENCES signal_pieces ON DELETE CASCADE,
  rank INTEGER NOT NULL,
  detection INTEGER NOT NULL,
  type INTEGER NOT NULL,
  role INTEGER NOT NULL,
  time_s REAL NOT NULL,
  frequency_hz REAL NOT NULL,
  drift_hz_per_s REAL NOT NULL,
  drift_error_hz_per_s REAL NOT NULL,
  fft_length INTEGER NOT NULL,
  spectrum_s REAL NOT NULL,
  span_s REAL NOT NULL,
  period_s REAL NOT NULL,
  power REAL NOT NULL,
  strength REAL NOT NULL,
  threshold REAL NOT NULL,
  background REAL NOT NULL,
  summed REAL NOT NULL,
  noise_chance REAL NOT NULL,
  PRIMARY KEY (piece_id, rank)
) STRICT, WITHOUT ROWID;

-- Each link both ways. A signal is a set of standing pieces that links hold together.
CREATE TABLE signal_links (
  piece_id INTEGER NOT NULL,
  other_id INTEGER NOT NULL,
  PRIMARY KEY (piece_id, other_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE signals (
  id INTEGER PRIMARY KEY REFERENCES signal_ids,
  project_id INTEGER NOT NULL REFERENCES projects,
  recording_id INTEGER REFERENCES recordings,
  unit_id INTEGER NOT NULL REFERENCES units,  -- These two name the detection that gives its type.
  detection INTEGER NOT NULL,
  type INTEGER NOT NULL,
  time_s REAL NOT NULL,
  frequency_hz REAL NOT NULL,
  drift_hz_per_s REAL NOT NULL,
  frequency_error_hz REAL NOT NULL,
  drift_error_hz_per_s REAL NOT NULL,
  power REAL NOT NULL,
  noise_chance REAL NOT NULL,
  fft_length INTEGER NOT NULL,
  resolution_hz REAL NOT NULL,
  period_s REAL NOT NULL,
  delay_s REAL NOT NULL,
  first_s REAL NOT NULL,
  last_s REAL NOT NULL,
  low_hz REAL NOT NULL,
  high_hz REAL NOT NULL,
  detections INTEGER NOT NULL
) STRICT;
CREATE INDEX signals_by_project ON signals (project_id, power, id, type);
CREATE INDEX signals_by_recording ON signals (recording_id, power);
CREATE INDEX signals_by_power ON signals (power, id, type, project_id);
CREATE INDEX signals_by_frequency ON signals (frequency_hz);
CREATE INDEX signals_by_drift ON signals (drift_hz_per_s);
CREATE INDEX signals_by_time ON signals (time_s);
CREATE INDEX signals_by_chance ON signals (noise_chance);
