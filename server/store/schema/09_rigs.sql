-- What only a host's owner sees of it. Apart from hosts, whose small rows every call reads.
CREATE TABLE rigs (
  host_id INTEGER PRIMARY KEY REFERENCES hosts,
  chosen_name TEXT NOT NULL DEFAULT '',
  health BLOB NOT NULL DEFAULT x'',  -- A v1.HostHealth.
  reported_at REAL NOT NULL DEFAULT 0
) STRICT;

CREATE TRIGGER forget_rigs_of_deleted_account AFTER UPDATE OF key_hash ON accounts
WHEN new.key_hash IS NULL BEGIN
  DELETE FROM rigs WHERE host_id IN (SELECT id FROM hosts WHERE account_id = new.id);
END;
