-- This column now holds a hash of all of a recording's samples. The old one took only some.
UPDATE recordings SET samples_fingerprint = NULL;
