CREATE TABLE state (
    key_check BLOB NOT NULL,        -- nothing, sealed: tells a wrong key from damaged data
    roster_revision INTEGER NOT NULL
);
CREATE TABLE people (
    id TEXT PRIMARY KEY,            -- random, so that the log holds no names
    name TEXT NOT NULL,
    folded_name TEXT NOT NULL UNIQUE,
    consented_at TEXT NOT NULL
);
CREATE TABLE templates (
    id INTEGER PRIMARY KEY,
    person TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
    trait TEXT NOT NULL,
    model_version TEXT NOT NULL,
    created_at TEXT NOT NULL,
    sealed BLOB NOT NULL
);
CREATE INDEX templates_by_person ON templates (person, trait);
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    kind TEXT NOT NULL,
    person TEXT,
    source TEXT NOT NULL,
    detail TEXT NOT NULL
);
