-- A recording that was added before this table has no row, until it is added or searched again.
CREATE TABLE recording_overviews (
  recording_id INTEGER PRIMARY KEY REFERENCES recordings,
  ranges TEXT NOT NULL,  -- JSON: the part that it shows closer up.
  overview BLOB NOT NULL  -- A RecordingOverview.
) STRICT;
