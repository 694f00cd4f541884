-- A person may be on the roster before they have consented or given a sample.
ALTER TABLE people RENAME COLUMN consented_at TO required_consent;
ALTER TABLE people ADD COLUMN consented_at TEXT;
UPDATE people SET consented_at = required_consent;
ALTER TABLE people DROP COLUMN required_consent;
ALTER TABLE people ADD COLUMN terms TEXT NOT NULL DEFAULT '{}';
ALTER TABLE people ADD COLUMN waived TEXT;
ALTER TABLE people ADD COLUMN used_at TEXT;  -- NULL until a steady clock has dated the last use
CREATE UNIQUE INDEX people_by_badge ON people (lower(json_extract(terms, '$.badge')));
CREATE UNIQUE INDEX people_by_card ON people (json_extract(terms, '$.card'));
CREATE INDEX people_by_use ON people (used_at);

-- The revision at which each person last changed. An erased person's random id stays.
CREATE TABLE changes (person TEXT PRIMARY KEY, revision INTEGER NOT NULL UNIQUE);
INSERT INTO changes SELECT id, rowid + (SELECT roster_revision FROM state) FROM people;
UPDATE state SET roster_revision = coalesce((SELECT max(revision) FROM changes), roster_revision);

CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE schedules (name TEXT PRIMARY KEY COLLATE NOCASE, hours TEXT NOT NULL);
CREATE TABLE holidays (day TEXT PRIMARY KEY);
CREATE TABLE failures (subject TEXT PRIMARY KEY, count INTEGER NOT NULL, latest TEXT NOT NULL);
CREATE TABLE alarms (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at TEXT NOT NULL,
    kind TEXT NOT NULL,
    person TEXT NOT NULL,
    door TEXT NOT NULL,
    UNIQUE (kind, person, door)
);

ALTER TABLE events ADD COLUMN door TEXT NOT NULL DEFAULT '';  -- another door's name, at a station
ALTER TABLE events ADD COLUMN dated INTEGER NOT NULL DEFAULT 0;  -- by a steady clock of our own
ALTER TABLE events ADD COLUMN link BLOB;
CREATE INDEX events_by_person ON events (person);
CREATE INDEX events_by_kind ON events (kind);
CREATE INDEX events_by_time ON events (at);
CREATE INDEX events_by_kind_and_time ON events (kind, at);
CREATE VIRTUAL TABLE event_words USING fts5 (
    kind, person, source, detail, door, content = events, content_rowid = id, detail = none
);
INSERT INTO event_words (event_words) VALUES ('rebuild');
CREATE TRIGGER event_added AFTER INSERT ON events BEGIN
    INSERT INTO event_words (rowid, kind, person, source, detail, door)
    VALUES (new.id, new.kind, new.person, new.source, new.detail, new.door);
END;
CREATE TRIGGER event_removed AFTER DELETE ON events BEGIN
    INSERT INTO event_words (event_words, rowid, kind, person, source, detail, door)
    VALUES ('delete', old.id, old.kind, old.person, old.source, old.detail, old.door);
END;

CREATE TABLE tokens (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    scopes TEXT NOT NULL,
    created_at TEXT NOT NULL,
    digest BLOB NOT NULL UNIQUE
);

CREATE TABLE trials (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    kind TEXT NOT NULL,
    mode TEXT NOT NULL,
    started TEXT NOT NULL,
    ends TEXT NOT NULL,
    stopped INTEGER NOT NULL DEFAULT 0,
    simulated INTEGER NOT NULL DEFAULT 0,
    enrolments_tried INTEGER NOT NULL DEFAULT 0,
    enrolments_made INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE participants (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    trial INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
    person TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
    pseudonym TEXT NOT NULL,
    keeps_samples INTEGER NOT NULL,
    joined_at TEXT NOT NULL,
    UNIQUE (trial, person)
);
CREATE TABLE trial_attempts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    trial INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
    at TEXT NOT NULL,
    presenter INTEGER REFERENCES participants ON DELETE CASCADE,
    outsider TEXT,
    attack TEXT,
    victim INTEGER REFERENCES participants ON DELETE CASCADE,
    claim INTEGER REFERENCES participants ON DELETE CASCADE,
    granted INTEGER REFERENCES participants ON DELETE CASCADE,
    outcome TEXT NOT NULL,
    live INTEGER NOT NULL,
    seconds REAL NOT NULL,
    acquired TEXT NOT NULL
);
CREATE TABLE trial_scores (
    attempt INTEGER NOT NULL REFERENCES trial_attempts ON DELETE CASCADE,
    participant INTEGER NOT NULL REFERENCES participants ON DELETE CASCADE,
    trait TEXT NOT NULL,
    evidence REAL NOT NULL,
    PRIMARY KEY (attempt, participant, trait)
) WITHOUT ROWID;
CREATE TABLE trial_samples (
    id INTEGER PRIMARY KEY,
    attempt INTEGER REFERENCES trial_attempts ON DELETE CASCADE,  -- NULL for an enrolment
    owner INTEGER NOT NULL REFERENCES participants ON DELETE CASCADE,
    victim INTEGER REFERENCES participants ON DELETE CASCADE,
    trait TEXT NOT NULL,
    sealed BLOB NOT NULL
);
CREATE INDEX trial_samples_by_attempt ON trial_samples (attempt);

-- At a station, the doors of its site.
CREATE TABLE doors (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    groups TEXT NOT NULL,
    removed INTEGER NOT NULL DEFAULT 0,
    epoch INTEGER NOT NULL DEFAULT 0,
    events INTEGER NOT NULL DEFAULT 0,
    report TEXT,
    heard TEXT
);
