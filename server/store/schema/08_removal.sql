-- The ledger refers to results, units and projects, so those stay as empty rows when they are
-- removed. Such a unit is in state 6.

-- Of its samples alone, whatever their tuning. NULL until the recording is next added.
ALTER TABLE recordings ADD COLUMN samples_fingerprint TEXT;
CREATE INDEX recordings_by_samples ON recordings (project_id, samples_fingerprint);
-- What its file calls its first sample: SigMF's core:offset.
ALTER TABLE recordings ADD COLUMN first_sample_index INTEGER NOT NULL DEFAULT 0;

-- No id is given twice, so that a command under way, or a link, cannot come to mean another.
CREATE TABLE highest_removed_ids (recording_id INTEGER NOT NULL, search_id INTEGER NOT NULL) STRICT;
INSERT INTO highest_removed_ids VALUES (0, 0);
CREATE TRIGGER note_removed_recording AFTER DELETE ON recordings BEGIN
  UPDATE highest_removed_ids SET recording_id = max(recording_id, old.id);
END;
CREATE TRIGGER note_removed_search AFTER DELETE ON searches BEGIN
  UPDATE highest_removed_ids SET search_id = max(search_id, old.id);
END;

ALTER TABLE projects ADD COLUMN removed INTEGER NOT NULL DEFAULT 0;
CREATE TRIGGER removed_project_takes_no_unit BEFORE INSERT ON units
WHEN (SELECT removed FROM projects WHERE id = new.project_id) BEGIN
  SELECT raise(ABORT, 'the project was removed meanwhile');
END;
CREATE TRIGGER removed_project_takes_no_recording BEFORE INSERT ON recordings
WHEN (SELECT removed FROM projects WHERE id = new.project_id) BEGIN
  SELECT raise(ABORT, 'the project was removed meanwhile');
END;

DROP VIEW units_with_samples;
CREATE VIEW units_with_samples AS
  SELECT unit_id, name, samples_sha256, samples_size_bytes FROM unit_inputs i
  WHERE NOT EXISTS (SELECT 1 FROM recording_units WHERE unit_id = i.unit_id AND freed)
  AND NOT EXISTS (SELECT 1 FROM units WHERE id = i.unit_id AND state = 6);

-- Without these, each row that is removed would cost a pass over a whole table.
CREATE INDEX expired_leases_by_unit ON leases (unit_id) WHERE state = 1;
CREATE INDEX units_by_stream ON recording_units (stream_id);
