-- The terms of each person from the field, as their door last sent them. Doors get a copy, by which
-- that door can tell whether the station has heard of its latest change.
CREATE TABLE merged_terms (
    person TEXT PRIMARY KEY REFERENCES people (id) ON DELETE CASCADE,
    door TEXT NOT NULL,  -- its name
    terms TEXT NOT NULL
) WITHOUT ROWID;

-- At a station, those from the field whose door is not yet known to have heard of their merge.
CREATE TABLE unheard_merges (
    person TEXT PRIMARY KEY REFERENCES people (id) ON DELETE CASCADE,
    door TEXT NOT NULL  -- its name
) WITHOUT ROWID;
CREATE INDEX unheard_merges_by_door ON unheard_merges (door);
INSERT OR IGNORE INTO unheard_merges
SELECT people.id, substr(detail, length('in the field, at ') + 1)
FROM events JOIN people ON people.id = events.person
WHERE kind = 'enrolled' AND door = '' AND detail GLOB 'in the field, at *';

-- At a door, every lost card of the site, and the id of its holder.
CREATE TABLE site_lost_cards (card INTEGER PRIMARY KEY, person TEXT NOT NULL);

-- At a door, exits by a card that it does not know. Each goes once the station has its event.
CREATE TABLE unknown_exits (
    event INTEGER PRIMARY KEY,
    card INTEGER NOT NULL,
    at REAL NOT NULL,  -- seconds since 1970
    zone TEXT NOT NULL  -- the one that they left into
);
