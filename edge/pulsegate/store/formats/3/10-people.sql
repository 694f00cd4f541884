-- Names may repeat, so the table is made again without their unique index.
CREATE TABLE new_people (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    folded_name TEXT NOT NULL,
    search_name TEXT NOT NULL,
    terms TEXT NOT NULL DEFAULT '{}',
    badge TEXT UNIQUE COLLATE NOCASE,  -- This and the next two are copied from the terms.
    staff_number TEXT UNIQUE COLLATE NOCASE,
    host TEXT,
    consented_at TEXT,
    waived TEXT,
    sealed_pin BLOB,
    used_at TEXT,                      -- NULL if the clock was not steady at the last use
    used_elapsed REAL NOT NULL DEFAULT 0,  -- the stopwatch at the last use
    templates_revision INTEGER         -- NULL until they have templates
);
INSERT INTO new_people (
    rowid, id, name, folded_name, search_name, terms, badge, consented_at, waived, used_at,
    templates_revision
)
SELECT
    rowid, id, name, folded_name, search_form(name), terms,
    iif(json_valid(terms), json_extract(terms, '$.badge'), NULL),
    consented_at, waived, used_at, iif(consented_at IS NULL, NULL, 0)
FROM people;
DROP TABLE people;
ALTER TABLE new_people RENAME TO people;
CREATE INDEX people_by_name ON people (folded_name, id);
CREATE INDEX people_by_host ON people (host) WHERE host IS NOT NULL;
CREATE INDEX people_by_use ON people (used_elapsed);

ALTER TABLE templates ADD COLUMN learned INTEGER NOT NULL DEFAULT 0;
CREATE INDEX templates_by_version ON templates (trait, model_version, person);
ALTER TABLE state ADD COLUMN gallery_revision INTEGER NOT NULL DEFAULT 0;

-- A large import is written here first, and applied once `accepted` is set.
CREATE TABLE import_rows (
    id INTEGER PRIMARY KEY,
    person TEXT NOT NULL,
    name TEXT NOT NULL,
    is_new INTEGER NOT NULL,
    changes TEXT NOT NULL
);
CREATE TABLE import_state (accepted INTEGER NOT NULL, source TEXT NOT NULL, actor TEXT NOT NULL);
INSERT INTO import_state VALUES (0, '', '');
