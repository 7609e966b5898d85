-- What the split took out of a unit. A unit with no row had nothing taken out.
CREATE TABLE unit_cleanings (
  unit_id INTEGER PRIMARY KEY REFERENCES units,
  cleaning BLOB NOT NULL,  -- A v1::Cleaning.
  recorded_sha256 TEXT,    -- Names a sample file: the unit before cleaning.
  recorded_size_bytes INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX cleanings_by_samples ON unit_cleanings (recorded_sha256);

-- The sample files that should be there.
CREATE VIEW needed_samples AS
  SELECT unit_id, name, samples_sha256 AS sha256 FROM units_with_samples
  UNION ALL
  SELECT unit_id, name, recorded_sha256 FROM unit_cleanings JOIN units_with_samples USING (unit_id)
  WHERE recorded_sha256 NOT NULL;
