-- Frequencies are sky frequencies, or offsets from the centre where the recording's centre is NULL.
-- A start_s counts from the recording's first sample.

-- A JSON object of those search settings that the operator has chosen.
CREATE TABLE project_settings (
  project_id INTEGER PRIMARY KEY REFERENCES projects,
  settings TEXT NOT NULL
) STRICT;

CREATE TABLE frequency_masks (
  id INTEGER PRIMARY KEY,
  project_id INTEGER NOT NULL REFERENCES projects,
  low_hz REAL NOT NULL,
  high_hz REAL NOT NULL,
  note TEXT NOT NULL,
  UNIQUE (project_id, low_hz, high_hz)
) STRICT;

CREATE TABLE recordings (
  id INTEGER PRIMARY KEY,
  project_id INTEGER NOT NULL REFERENCES projects,
  fingerprint TEXT NOT NULL,  -- Of its streams and samples, whatever its name and format.
  name TEXT NOT NULL,
  path TEXT NOT NULL,
  read_options TEXT NOT NULL,  -- JSON: the flags with which the path is opened again.
  format TEXT NOT NULL,
  sample_rate_hz REAL NOT NULL,
  center_frequency_hz REAL,
  start_unix_s REAL,
  duration_s REAL NOT NULL,
  source_name TEXT NOT NULL,
  right_ascension_hours REAL,  -- J2000
  declination_degrees REAL,
  off_target INTEGER NOT NULL,
  added_at REAL NOT NULL,
  UNIQUE (project_id, fingerprint)
) STRICT;

CREATE TABLE recording_streams (
  id INTEGER PRIMARY KEY,
  recording_id INTEGER NOT NULL REFERENCES recordings,
  channel INTEGER NOT NULL,
  polarisation INTEGER NOT NULL,
  segment INTEGER NOT NULL,
  sample_rate_hz REAL NOT NULL,
  center_frequency_hz REAL NOT NULL,  -- Where the receiver's DC line lies.
  start_s REAL NOT NULL,
  samples INTEGER NOT NULL,
  real_valued INTEGER NOT NULL,
  UNIQUE (recording_id, channel, polarisation, segment)
) STRICT;

-- A recording has one search for each set of settings.
CREATE TABLE searches (
  id INTEGER PRIMARY KEY,
  recording_id INTEGER NOT NULL REFERENCES recordings,
  settings TEXT NOT NULL,  -- JSON, with every setting.
  cancelled INTEGER NOT NULL DEFAULT 0,
  added_at REAL NOT NULL,
  UNIQUE (recording_id, settings)
) STRICT;

-- The ranges of frequency and time that a search was asked to cover, and how far adding has come.
CREATE TABLE search_ranges (
  id INTEGER PRIMARY KEY,
  search_id INTEGER NOT NULL REFERENCES searches,
  ranges TEXT NOT NULL,  -- JSON
  units INTEGER NOT NULL DEFAULT 0,  -- As laid out, before any is added.
  streams INTEGER NOT NULL,
  streams_added INTEGER NOT NULL DEFAULT 0,
  UNIQUE (search_id, ranges)
) STRICT;

CREATE TABLE recording_units (
  unit_id INTEGER PRIMARY KEY REFERENCES units,
  search_id INTEGER NOT NULL REFERENCES searches,
  stream_id INTEGER NOT NULL REFERENCES recording_streams,
  start_s REAL NOT NULL,     -- Of the unit's sample 0.
  duration_s REAL NOT NULL,  -- Without padding.
  low_hz REAL NOT NULL,      -- The band in which its detections count.
  high_hz REAL NOT NULL,
  freed INTEGER NOT NULL DEFAULT 0  -- Its sample file may be gone.
) STRICT;
CREATE INDEX units_by_search ON recording_units (search_id);

-- Such a unit is leased no more, whatever becomes of its results.
ALTER TABLE units ADD COLUMN cancelled INTEGER NOT NULL DEFAULT 0;

CREATE INDEX units_by_samples ON unit_inputs (samples_sha256);
CREATE VIEW units_with_samples AS
  SELECT unit_id, name, samples_sha256, samples_size_bytes FROM unit_inputs i
  WHERE NOT EXISTS (SELECT 1 FROM recording_units WHERE unit_id = i.unit_id AND freed);
