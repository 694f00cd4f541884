CREATE TABLE rounds (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    folded_name TEXT NOT NULL UNIQUE,
    doors TEXT NOT NULL,             -- JSON lists, as are the groups and `came`
    groups TEXT NOT NULL,
    is_open INTEGER NOT NULL,
    came TEXT NOT NULL DEFAULT '[]'  -- at a door of a site: those whom its station knows of
);

-- A person has two rows in a round only if two doors granted them while out of touch.
CREATE TABLE arrivals (
    round TEXT NOT NULL REFERENCES rounds ON DELETE CASCADE,
    person TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
    at TEXT NOT NULL,
    door TEXT NOT NULL
);
CREATE INDEX arrivals_by_round ON arrivals (round, person);
CREATE INDEX arrivals_by_person ON arrivals (person);
