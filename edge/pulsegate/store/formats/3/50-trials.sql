-- What the tester has said of the next attempt.
CREATE TABLE next_label (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    presenter INTEGER,
    outsider TEXT,
    attack TEXT,
    victim INTEGER
);
INSERT INTO next_label
SELECT
    1, json_extract(value, '$.presenter'), json_extract(value, '$.outsider'),
    json_extract(value, '$.attack'), json_extract(value, '$.victim')
FROM facts WHERE name = 'next presentation' AND value != 'null';

ALTER TABLE trials ADD COLUMN stopped_elapsed REAL NOT NULL DEFAULT 0;  -- the stopwatch at its end

-- Keyed digests of whom an attempt claimed and matched, so that a late joiner can be told later.
ALTER TABLE trial_attempts ADD COLUMN claim_digest TEXT;
ALTER TABLE trial_attempts ADD COLUMN granted_digest TEXT;
-- For each participant at the time, by number, whether they were enrolled.
ALTER TABLE trial_attempts ADD COLUMN enrolled TEXT NOT NULL DEFAULT '{}';
