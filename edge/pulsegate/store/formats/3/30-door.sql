CREATE TABLE door (
    lockdown INTEGER NOT NULL,
    restored_from TEXT,
    running INTEGER NOT NULL,
    last_remote_command REAL NOT NULL,
    settings_digest TEXT,
    release_versions TEXT
);
INSERT INTO door VALUES (
    coalesce((SELECT json_extract(value, '$') FROM facts WHERE name = 'lockdown'), 0),
    (SELECT json_extract(value, '$') FROM facts WHERE name = 'restored'),
    coalesce((SELECT json_extract(value, '$') FROM facts WHERE name = 'running'), 0),
    coalesce((SELECT json_extract(value, '$') FROM facts WHERE name = 'last remote command'), 0),
    NULL,
    NULL
);

CREATE TABLE backups (sealed_key TEXT, made_at TEXT, scheduled_boot TEXT, scheduled_uptime REAL);
INSERT INTO backups VALUES (
    (SELECT json_extract(value, '$') FROM facts WHERE name = 'recovery'),
    (SELECT json_extract(value, '$') FROM facts WHERE name = 'last backup'),
    (SELECT json_extract(value, '$[0]') FROM facts WHERE name = 'last scheduled backup'),
    (SELECT json_extract(value, '$[1]') FROM facts WHERE name = 'last scheduled backup')
);

-- The last time that was trusted, if any has been.
CREATE TABLE trusted_time (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    boot TEXT NOT NULL,
    uptime REAL NOT NULL,
    wall REAL NOT NULL,
    witness TEXT NOT NULL,
    jumped INTEGER NOT NULL,
    passed REAL NOT NULL  -- the latest date that has certainly been reached
);
INSERT INTO trusted_time
SELECT
    1, json_extract(value, '$[0][0]'), json_extract(value, '$[0][1]'),
    json_extract(value, '$[0][2]'), json_extract(value, '$[1]'), json_extract(value, '$[2]'),
    iif(json_extract(value, '$[2]'), 0, json_extract(value, '$[0][2]'))
FROM facts WHERE name = 'time';

-- The seconds that have really passed since this format was first opened, as of one moment.
CREATE TABLE stopwatch (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    boot TEXT NOT NULL,
    uptime REAL NOT NULL,
    wall REAL NOT NULL,
    is_dated INTEGER NOT NULL,  -- whether NTP or an RTC vouched for `wall`
    elapsed REAL NOT NULL
);
UPDATE people SET used_elapsed = coalesce(
    (SELECT min(strftime('%s', used_at) - passed, 0) FROM trusted_time), 0
);
