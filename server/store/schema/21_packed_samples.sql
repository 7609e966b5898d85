-- Sample files may be packed, and then take less than samples_size_bytes.
ALTER TABLE unit_inputs ADD COLUMN file_size_bytes INTEGER NOT NULL DEFAULT 0;
UPDATE unit_inputs SET file_size_bytes = samples_size_bytes;
