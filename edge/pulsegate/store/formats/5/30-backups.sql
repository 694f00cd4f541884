-- Both are readings of the stopwatch, so no change of date moves them.
ALTER TABLE backups ADD COLUMN in_home_elapsed REAL;  -- at the last backup into the home
ALTER TABLE backups ADD COLUMN set_aside_elapsed REAL;  -- since when a replaced home has been kept

-- The backups in the home up to this number may hold someone who was erased by this revision of the
-- roster. They are deleted some days after the stopwatch read this, which is then set to NULL.
ALTER TABLE backups ADD COLUMN stale_up_to INTEGER NOT NULL DEFAULT 0;
ALTER TABLE backups ADD COLUMN erased_revision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE backups ADD COLUMN stale_elapsed REAL;
