-- Each row of a sheet that has enrolled someone. It outlives them, so that the sheet cannot bring
-- back someone who was erased. The MAC is of the row's name, badge and first sample.
CREATE TABLE enrolled_rows (mac BLOB PRIMARY KEY, person TEXT NOT NULL) WITHOUT ROWID;

-- At a door that took the first samples of one of its station's people: the station gave no PIN.
ALTER TABLE marks ADD COLUMN may_set_pin INTEGER NOT NULL DEFAULT 0;

-- At a station, the enrolments that wait to be merged. Two doors may each send one of a person.
CREATE TABLE field_enrolments (
    person TEXT NOT NULL,
    door TEXT NOT NULL,
    sealed BLOB NOT NULL,
    UNIQUE (person, door)
);
INSERT INTO field_enrolments SELECT person, door, sealed FROM recruits ORDER BY rowid;
DROP TABLE recruits;

-- At a station, what each door held when it wrote its last file.
CREATE TABLE inventories (
    door TEXT NOT NULL,
    person TEXT NOT NULL,  -- They may still wait to be merged.
    entry TEXT NOT NULL,  -- These two are digests.
    templates TEXT NOT NULL,
    PRIMARY KEY (door, person)
) WITHOUT ROWID;
CREATE INDEX inventories_by_person ON inventories (person);

CREATE TRIGGER person_removed_from_exchanges AFTER DELETE ON people BEGIN
    DELETE FROM field_enrolments WHERE person = old.id;
    DELETE FROM inventories WHERE person = old.id;
END;

-- A round with a schedule begins afresh in each of its periods, which are called sittings.
ALTER TABLE rounds ADD COLUMN schedule TEXT;
ALTER TABLE arrivals ADD COLUMN sitting TEXT NOT NULL DEFAULT '';  -- its start, by the local clock
DROP INDEX arrivals_by_round;
CREATE INDEX arrivals_by_round ON arrivals (round, sitting, person);
