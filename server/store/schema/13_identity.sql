-- One row, by which a database knows that it is a copy, and finds the original.
CREATE TABLE folder_identity (
  file_stamp TEXT NOT NULL,  -- Of the file that this database was last live in.
  uses INTEGER NOT NULL DEFAULT 0,  -- Counts starts and commands, as the name of a file does too.
  epoch TEXT NOT NULL DEFAULT (hex(randomblob(16)))  -- Each restore draws another.
) STRICT;
ALTER TABLE backup_moment DROP COLUMN origin_stamp;
