-- Operations for each byte of the sample file, in quarters of an octave.
ALTER TABLE units ADD COLUMN richness INTEGER NOT NULL DEFAULT 0;
UPDATE units SET richness = (
  SELECT CAST(4 * log2(1 + operations / max(file_size_bytes, 1)) AS INTEGER)
  FROM unit_inputs WHERE unit_id = id);
CREATE INDEX units_by_richness ON units (project_id, analysis, richness, available_at) WHERE state = 0;
-- The part of its queue that a test was made for, or NULL for the whole.
ALTER TABLE test_units ADD COLUMN richness INTEGER;

-- A unit with a recipe can be made from the samples of its sources.
ALTER TABLE units ADD COLUMN has_recipe INTEGER NOT NULL DEFAULT 0;
CREATE TABLE unit_recipes (unit_id INTEGER PRIMARY KEY REFERENCES units, recipe BLOB NOT NULL) STRICT;
CREATE TABLE unit_sources (
  unit_id INTEGER NOT NULL REFERENCES units,
  place INTEGER NOT NULL,  -- In the recipe.
  source_id INTEGER NOT NULL REFERENCES units,
  share REAL NOT NULL,  -- Of the unit's samples.
  PRIMARY KEY (unit_id, place)
) STRICT, WITHOUT ROWID;
CREATE INDEX units_by_source ON unit_sources (source_id);

-- Sources that are neighbours in frequency and time make a bundle.
ALTER TABLE units ADD COLUMN bundle INTEGER;
ALTER TABLE units ADD COLUMN bundle_band INTEGER NOT NULL DEFAULT 0;
ALTER TABLE units ADD COLUMN bundle_slot INTEGER NOT NULL DEFAULT 0;
CREATE INDEX units_by_bundle ON units (bundle, available_at) WHERE state = 0 AND bundle NOT NULL;

-- A queued unit may be kept for one host until available_at.
ALTER TABLE units ADD COLUMN kept_for INTEGER;
CREATE INDEX kept_units_by_host
  ON units (kept_for, has_recipe, project_id, analysis, available_at, bundle_band, bundle_slot)
  WHERE kept_for NOT NULL;
CREATE INDEX kept_units_by_time ON units (available_at) WHERE kept_for NOT NULL;
CREATE TRIGGER keep_only_queued_units AFTER UPDATE OF state ON units
WHEN new.kept_for NOT NULL AND new.state != 0 BEGIN
  UPDATE units SET kept_for = NULL, available_at = 0 WHERE id = new.id;
END;

-- Who gets those of a bundle's units that are added after it was taken.
CREATE TABLE bundle_keepers (
  bundle INTEGER NOT NULL,
  bundle_band INTEGER NOT NULL,
  host_id INTEGER NOT NULL,
  until REAL NOT NULL,
  PRIMARY KEY (bundle, bundle_band)
) STRICT, WITHOUT ROWID;
CREATE INDEX bundle_keepers_by_time ON bundle_keepers (until);
