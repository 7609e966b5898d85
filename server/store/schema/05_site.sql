ALTER TABLE projects ADD COLUMN description TEXT NOT NULL DEFAULT '';
ALTER TABLE projects ADD COLUMN private_signals INTEGER NOT NULL DEFAULT 0;

-- Returned because the search crashed, hung or failed the client's own audit.
ALTER TABLE leases ADD COLUMN device_failed INTEGER NOT NULL DEFAULT 0;

-- Credit sites join users of different projects that have one "cpid", so ours must be unlike any.
CREATE TABLE stats_export (salt TEXT NOT NULL) STRICT;
INSERT INTO stats_export VALUES (hex(randomblob(16)));

CREATE INDEX team_members ON accounts (team_id) WHERE team_id IS NOT NULL;
CREATE INDEX refused_results ON results (device_id) WHERE state >= 2;
