ALTER TABLE recording_streams ADD COLUMN holds_spectra INTEGER NOT NULL DEFAULT 0;

-- They are NULL for voltages.
ALTER TABLE recordings ADD COLUMN channel_step_hz REAL;
ALTER TABLE recordings ADD COLUMN spectrum_s REAL;
ALTER TABLE recordings ADD COLUMN fine_channels INTEGER;

-- Of its search's units, the share that are of its own analysis.
ALTER TABLE recording_units ADD COLUMN analysis_share REAL NOT NULL DEFAULT 1;

-- A polarisation is NULL unless the unit holds several.
ALTER TABLE signal_hits ADD COLUMN dc INTEGER NOT NULL DEFAULT 0;
ALTER TABLE signal_hits ADD COLUMN polarisation INTEGER;
ALTER TABLE signals ADD COLUMN dc INTEGER NOT NULL DEFAULT 0;
ALTER TABLE signals ADD COLUMN polarisation INTEGER;

CREATE INDEX merged_units_by_width ON merged_units (recording_id, width_hz);
