-- A model is run through one back end: the kind is a v1::Device::Kind, as in devices.
ALTER TABLE models ADD COLUMN kind INTEGER NOT NULL DEFAULT 0;
ALTER TABLE models ADD COLUMN vendor TEXT NOT NULL DEFAULT '';

UPDATE models SET kind = seen.kind
FROM (SELECT model_id, max(kind) AS kind FROM devices GROUP BY model_id) seen
WHERE seen.model_id = models.id;

UPDATE models SET vendor = CASE
  WHEN kind = 2 THEN 'NVIDIA'
  WHEN instr(name, 'AMD') THEN 'AMD'
  WHEN instr(name, 'Intel') THEN 'Intel'
  ELSE '' END;
