ALTER TABLE signal_hits ADD COLUMN cn0_hz REAL NOT NULL DEFAULT 0;
ALTER TABLE signal_hits ADD COLUMN frequency_error_hz REAL NOT NULL DEFAULT 0;
ALTER TABLE signal_hits ADD COLUMN half_width_hz REAL NOT NULL DEFAULT 0;
ALTER TABLE signal_hits ADD COLUMN broadband INTEGER NOT NULL DEFAULT 0;
UPDATE signal_hits SET cn0_hz = strength / spectrum_s,
  frequency_error_hz = iif(type = 1, 0.25, 0.4) / spectrum_s;

ALTER TABLE signals ADD COLUMN cn0_hz REAL NOT NULL DEFAULT 0;
ALTER TABLE signals ADD COLUMN broadband INTEGER NOT NULL DEFAULT 0;
UPDATE signals SET cn0_hz = coalesce(
  (SELECT h.cn0_hz FROM signal_pieces p JOIN signal_hits h ON h.piece_id = p.id
   WHERE p.unit_id = signals.unit_id AND +p.signal_id = signals.id AND +p.standing
     AND h.detection = signals.detection),
  power * resolution_hz);

-- Finds the boxes that hold a frequency. Those of one class start within a known distance below it.
ALTER TABLE signals ADD COLUMN width_class INTEGER GENERATED ALWAYS AS
  ((high_hz - low_hz > 256) + (high_hz - low_hz > 16384));
CREATE INDEX signals_by_box ON signals (recording_id, width_class, low_hz);

-- A link now belongs to the piece that it leads from, which looks for kin in the units that start
-- within its reach. Those from before have linked to all their kin, so their reach has no end.
CREATE INDEX links_by_other ON signal_links (other_id);
ALTER TABLE signal_pieces ADD COLUMN reach_first_s REAL NOT NULL DEFAULT -9e999;
ALTER TABLE signal_pieces ADD COLUMN reach_last_s REAL NOT NULL DEFAULT 9e999;
ALTER TABLE merged_units ADD COLUMN duration_s REAL NOT NULL DEFAULT 0;
ALTER TABLE merged_units ADD COLUMN width_hz REAL NOT NULL DEFAULT 0;
ALTER TABLE merged_units ADD COLUMN reach_first_s REAL NOT NULL DEFAULT -9e999;
ALTER TABLE merged_units ADD COLUMN reach_last_s REAL NOT NULL DEFAULT 9e999;
-- No unit's band is wider than 18750 Hz.
UPDATE merged_units SET duration_s = u.duration_s, width_hz = min(t.sample_rate_hz, 18750)
  FROM recording_units u JOIN recording_streams t ON t.id = u.stream_id
  WHERE u.unit_id = merged_units.unit_id;
CREATE INDEX merged_units_by_duration ON merged_units (recording_id, duration_s);

-- With these, a signal's row follows a new piece without a pass over all the others.
ALTER TABLE signals ADD COLUMN summarised TEXT NOT NULL DEFAULT '';  -- The pieces that were fitted.
CREATE INDEX pieces_by_time ON signal_pieces (signal_id, standing, time_s, evidence, unit_id);
CREATE INDEX pieces_by_power ON signal_pieces (signal_id, standing, power);
CREATE INDEX pieces_by_chance ON signal_pieces (signal_id, standing, noise_chance);
CREATE INDEX pieces_by_first ON signal_pieces (signal_id, standing, first_s);
CREATE INDEX pieces_by_last ON signal_pieces (signal_id, standing, last_s);
CREATE INDEX pieces_by_low ON signal_pieces (signal_id, standing, low_hz);
CREATE INDEX pieces_by_high ON signal_pieces (signal_id, standing, high_hz);
ALTER TABLE signal_ids ADD COLUMN detections INTEGER NOT NULL DEFAULT 0;  -- In its standing pieces.
UPDATE signal_ids SET detections = s.detections FROM signals s WHERE s.id = signal_ids.id;
CREATE TRIGGER count_new_piece AFTER INSERT ON signal_pieces BEGIN
  UPDATE signal_ids SET detections = detections + new.standing * new.detections
  WHERE id = new.signal_id;
END;
CREATE TRIGGER count_moved_piece AFTER UPDATE OF signal_id, standing ON signal_pieces BEGIN
  UPDATE signal_ids SET detections = detections - old.standing * old.detections
  WHERE id = old.signal_id;
  UPDATE signal_ids SET detections = detections + new.standing * new.detections
  WHERE id = new.signal_id;
END;
