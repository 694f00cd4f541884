CREATE TABLE site (
    marked INTEGER NOT NULL DEFAULT 0,     -- the roster's revision when `marks` was last whole
    -- These are for a station.
    confirmed INTEGER NOT NULL DEFAULT 0,  -- An operator has overruled every version up to this.
    highest INTEGER NOT NULL DEFAULT 0,    -- the highest version that is known to have been made
    -- These are for a door that has joined.
    sealed_invitation TEXT,
    joined TEXT NOT NULL DEFAULT '',  -- the id of the site that its versions belong to
    standing TEXT NOT NULL DEFAULT 'member',
    versions TEXT NOT NULL DEFAULT '{}',
    orders TEXT NOT NULL DEFAULT '{}',
    delivered INTEGER NOT NULL,
    own_lockdown TEXT NOT NULL DEFAULT '',
    proved_elapsed REAL NOT NULL DEFAULT 0,  -- the stopwatch when the roster was last known right
    carried_at REAL NOT NULL DEFAULT 0,      -- when the newest file that it took in was made
    -- These are for the protocol of release 0.2.0.
    lineage TEXT,
    starts INTEGER NOT NULL,
    cursors TEXT NOT NULL
);
INSERT INTO site (lineage, sealed_invitation, delivered, starts, cursors, own_lockdown) VALUES (
    (SELECT json_extract(value, '$') FROM facts WHERE name = 'site lineage'),
    (SELECT json_extract(value, '$') FROM facts WHERE name = 'site member'),
    coalesce((SELECT json_extract(value, '$') FROM facts WHERE name = 'site events delivered'), 0),
    coalesce((SELECT json_extract(value, '$') FROM facts WHERE name = 'site starts'), 0),
    coalesce((SELECT value FROM facts WHERE name = 'site cursors'), '{}'),
    iif((SELECT lockdown FROM door), 'upgraded', '')
);

-- At a station: what an operator has said of each door, and what the door has said of itself.
CREATE TABLE site_doors (id TEXT PRIMARY KEY, name TEXT NOT NULL, door TEXT NOT NULL, contact TEXT);
INSERT INTO site_doors (id, name, door)
SELECT id, name, json_object('id', id, 'name', name, 'standing', iif(removed, 'forgotten', 'listed'))
FROM doors;

-- Every version of the roster that this station has given out.
CREATE TABLE site_versions (version INTEGER PRIMARY KEY);

-- The links by which other doors' events are known in their own logs, so that none is taken twice.
CREATE TABLE received_events (
    event INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    link TEXT NOT NULL UNIQUE
);

CREATE TABLE unlock_orders (
    id TEXT PRIMARY KEY,
    door TEXT NOT NULL,
    actor TEXT NOT NULL,
    given TEXT NOT NULL,  -- a moment of the station's clock
    outcome TEXT          -- NULL until the door answers, and then empty or why it refused
);

-- Digests of what is stored of each person. An erased person's random id stays.
CREATE TABLE marks (
    person TEXT PRIMARY KEY,
    entry TEXT,      -- NULL if they are not on the roster
    templates TEXT,  -- NULL when it must be worked out again
    promised TEXT,   -- at a door, the digest of the templates that the station has for them
    learned_dropped TEXT NOT NULL DEFAULT '',
    place TEXT NOT NULL DEFAULT '',  -- at a door, 'field' or 'parked' if they are not the station's
    version INTEGER NOT NULL DEFAULT 0  -- at a station, where they last changed; 0 until given out
) WITHOUT ROWID;
CREATE INDEX marks_by_version ON marks (version);
CREATE INDEX marks_that_lack ON marks (person) WHERE templates != promised;
CREATE INDEX marks_by_place ON marks (place) WHERE place != '';

-- At a station, those who were enrolled at a door and wait to be merged.
CREATE TABLE recruits (person TEXT PRIMARY KEY, door TEXT NOT NULL, sealed BLOB NOT NULL);

-- Each person's count of failed attempts, as it spreads between the homes of a site.
CREATE TABLE shared_failures (
    person TEXT PRIMARY KEY REFERENCES people ON DELETE CASCADE,
    count INTEGER NOT NULL,
    stamp INTEGER NOT NULL,        -- Of two counts, the one with the higher stamp stands.
    serial INTEGER NOT NULL UNIQUE -- the order in which this home learned of them
);

-- Whatever writes to a person, the change is noted, so that no digest can outlive what it covers.
CREATE VIEW touched AS SELECT person FROM changes;
CREATE TRIGGER person_touched INSTEAD OF INSERT ON touched BEGIN
    UPDATE state SET roster_revision = roster_revision + 1;
    DELETE FROM changes WHERE person = new.person;
    INSERT INTO changes SELECT new.person, roster_revision FROM state;
END;
CREATE TRIGGER person_added AFTER INSERT ON people BEGIN
    INSERT INTO touched VALUES (new.id);
END;
CREATE TRIGGER person_changed AFTER UPDATE OF name, terms, consented_at, waived, sealed_pin ON people
BEGIN
    INSERT INTO touched VALUES (new.id);
END;
CREATE TRIGGER person_removed AFTER DELETE ON people BEGIN
    INSERT INTO touched VALUES (old.id);
END;
CREATE TRIGGER template_added AFTER INSERT ON templates WHEN NOT new.learned BEGIN
    UPDATE marks SET templates = NULL WHERE person = new.person;
    INSERT INTO touched VALUES (new.person);
END;
CREATE TRIGGER template_changed AFTER UPDATE ON templates WHEN NOT old.learned BEGIN
    UPDATE marks SET templates = NULL WHERE person = old.person;
    INSERT INTO touched VALUES (old.person);
END;
CREATE TRIGGER template_removed AFTER DELETE ON templates WHEN NOT old.learned BEGIN
    UPDATE marks SET templates = NULL WHERE person = old.person;
    INSERT INTO touched VALUES (old.person);
END;
INSERT INTO touched SELECT id FROM people WHERE id NOT IN (SELECT person FROM changes);
