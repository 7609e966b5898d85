-- The cadence is empty for a recording that is a scan of none. What the operator has not given may
-- be inferred.
ALTER TABLE recordings ADD COLUMN cadence TEXT NOT NULL DEFAULT '';
ALTER TABLE recordings ADD COLUMN cadence_is_given INTEGER NOT NULL DEFAULT 0;
ALTER TABLE recordings ADD COLUMN off_target_is_given INTEGER NOT NULL DEFAULT 0;
UPDATE recordings SET off_target_is_given = off_target;

-- What a scan's spectra hold round its cadence's tracks, kept when its samples are freed.
CREATE TABLE kept_rows (
  id INTEGER PRIMARY KEY,
  recording_id INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
  start_s REAL NOT NULL,
  length_s REAL NOT NULL,
  low_hz REAL NOT NULL,
  bin_hz REAL NOT NULL,
  polarisation INTEGER NOT NULL,
  degrees_of_freedom REAL NOT NULL,
  bin_correlation REAL NOT NULL,
  steps BLOB NOT NULL  -- A signed byte for each value.
) STRICT;
CREATE INDEX kept_rows_by_recording ON kept_rows (recording_id);
