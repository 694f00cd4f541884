CREATE TABLE site (
    lineage TEXT,            -- At a station, this tells it from its own backups.
    sealed_invitation TEXT,  -- The rest is for a door that has joined.
    delivered INTEGER NOT NULL,
    starts INTEGER NOT NULL,
    cursors TEXT NOT NULL
);
INSERT INTO site VALUES (
    (SELECT json_extract(value, '$') FROM facts WHERE name = 'site lineage'),
    (SELECT json_extract(value, '$') FROM facts WHERE name = 'site member'),
    coalesce((SELECT json_extract(value, '$') FROM facts WHERE name = 'site events delivered'), 0),
    coalesce((SELECT json_extract(value, '$') FROM facts WHERE name = 'site starts'), 0),
    coalesce((SELECT value FROM facts WHERE name = 'site cursors'), '{}')
);
