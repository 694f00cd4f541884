-- Every card, lost or not, as an index of the terms.
CREATE TABLE cards (
    number INTEGER PRIMARY KEY,
    person TEXT NOT NULL REFERENCES people ON DELETE CASCADE
);
CREATE INDEX cards_by_person ON cards (person);
INSERT INTO cards
SELECT json_extract(terms, '$.card'), id FROM people
WHERE json_valid(terms) AND json_type(terms, '$.card') = 'integer';

CREATE TABLE groups (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    is_declared INTEGER NOT NULL DEFAULT 0  -- It was made by name, and not by its first use.
);
INSERT OR IGNORE INTO groups (name)
SELECT value FROM doors, json_each(doors.groups) WHERE NOT removed;
INSERT OR IGNORE INTO groups (name)
SELECT value FROM people, json_each(iif(json_valid(terms), terms, '{}'), '$.groups');

CREATE TABLE door_rules (door TEXT PRIMARY KEY, rules TEXT NOT NULL);
INSERT INTO door_rules
SELECT name, json_object(
    'everyone', json('false'),
    'levels', (
        SELECT json_group_object(value, NULL) FROM json_each(doors.groups)
        WHERE length(value) <= 64  -- Nobody can be in a group with a longer name.
    )
)
FROM doors WHERE NOT removed AND json_array_length(doors.groups);

CREATE TABLE whereabouts (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    person TEXT NOT NULL UNIQUE,  -- They need not be on this door's roster.
    is_inside INTEGER NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX whereabouts_inside ON whereabouts (is_inside);

-- What the door remembers between one request and the next.
CREATE TABLE passage (
    granted_at REAL NOT NULL DEFAULT 0,
    interrupted_at REAL NOT NULL DEFAULT 0,
    held_boot TEXT,
    held_until REAL NOT NULL DEFAULT 0,
    waiting_person TEXT,
    waiting_card INTEGER,
    waiting_boot TEXT,
    waiting_until REAL NOT NULL DEFAULT 0
);
INSERT INTO passage DEFAULT VALUES;
