-- The latitude is NULL if the observatory is not known, and the name is empty if it has none.
ALTER TABLE recordings ADD COLUMN observatory TEXT;
ALTER TABLE recordings ADD COLUMN latitude_degrees REAL;
ALTER TABLE recordings ADD COLUMN longitude_degrees REAL;
ALTER TABLE recordings ADD COLUMN height_m REAL;
ALTER TABLE recordings ADD COLUMN is_barycentric INTEGER NOT NULL DEFAULT 0;

-- What people have decided about signals. Unlike a signal, a label cannot be worked out again, so
-- only its owner deletes one. It remembers where its signal was, to find it again under a new id. A
-- signal has several if labelled ones have merged, and the highest id then counts.
CREATE TABLE signal_labels (
  id INTEGER PRIMARY KEY,
  signal_id INTEGER NOT NULL REFERENCES signal_ids,  -- It may have no row in `signals`.
  unsettled INTEGER NOT NULL DEFAULT 0,  -- That signal has gone, or has been split.
  label INTEGER NOT NULL,
  note TEXT NOT NULL,
  labelled_at REAL NOT NULL,
  project_id INTEGER NOT NULL REFERENCES projects,
  recording_id INTEGER NOT NULL,  -- 0 for a unit that was added as a file. It may be a removed one.
  unit_id INTEGER NOT NULL,       -- 0 for a recording.
  origin_name TEXT NOT NULL,      -- Of that recording or unit.
  removed_fingerprint TEXT,       -- Of the recording, once it is removed.
  type INTEGER NOT NULL,
  time_s REAL NOT NULL,
  frequency_hz REAL NOT NULL,
  drift_hz_per_s REAL NOT NULL,
  frequency_error_hz REAL NOT NULL,
  drift_error_hz_per_s REAL NOT NULL,
  resolution_hz REAL NOT NULL,
  first_s REAL NOT NULL,
  last_s REAL NOT NULL
) STRICT;
CREATE INDEX labels_by_signal ON signal_labels (signal_id);
CREATE INDEX labels_by_place ON signal_labels (recording_id, unsettled, unit_id, frequency_hz);
CREATE INDEX unsettled_labels ON signal_labels (id) WHERE unsettled;
CREATE INDEX labels_of_removed_recordings ON signal_labels (removed_fingerprint)
  WHERE removed_fingerprint NOT NULL;

CREATE TRIGGER unsettle_labels AFTER DELETE ON signals BEGIN
  UPDATE signal_labels SET unsettled = 1 WHERE signal_id = old.id;
END;
CREATE TRIGGER merge_labels AFTER UPDATE OF merged_into ON signal_ids BEGIN
  UPDATE signal_labels SET signal_id = new.merged_into WHERE signal_id = new.id;
END;

-- A recording that is removed and added again gets its labels back.
CREATE TRIGGER keep_labels_of_recording AFTER DELETE ON recordings BEGIN
  UPDATE signal_labels SET removed_fingerprint = old.fingerprint WHERE recording_id = old.id;
END;
CREATE TRIGGER return_labels_to_recording AFTER INSERT ON recordings BEGIN
  UPDATE signal_labels SET recording_id = new.id, removed_fingerprint = NULL
  WHERE removed_fingerprint = new.fingerprint AND project_id = new.project_id;
END;
