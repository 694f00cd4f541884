-- These stay NULL in earlier events, whose links therefore still hold.
ALTER TABLE events ADD COLUMN actor TEXT;
ALTER TABLE events ADD COLUMN reason_code TEXT;
ALTER TABLE events ADD COLUMN lock_moved INTEGER;
ALTER TABLE events ADD COLUMN simulated INTEGER;
ALTER TABLE events ADD COLUMN elapsed INTEGER;  -- the stopwatch, in seconds

DROP TRIGGER event_added;
DROP TRIGGER event_removed;
DROP TABLE event_words;
CREATE VIRTUAL TABLE event_words USING fts5 (
    kind, person, source, detail, door, actor, content = events, content_rowid = id, detail = none
);
INSERT INTO event_words (event_words) VALUES ('rebuild');
CREATE TRIGGER event_added AFTER INSERT ON events BEGIN
    INSERT INTO event_words (rowid, kind, person, source, detail, door, actor)
    VALUES (new.id, new.kind, new.person, new.source, new.detail, new.door, new.actor);
END;
CREATE TRIGGER event_removed AFTER DELETE ON events BEGIN
    INSERT INTO event_words (event_words, rowid, kind, person, source, detail, door, actor)
    VALUES ('delete', old.id, old.kind, old.person, old.source, old.detail, old.door, old.actor);
END;

CREATE TABLE log_ends (name TEXT PRIMARY KEY, event INTEGER, link TEXT, seal TEXT);
INSERT INTO log_ends
SELECT
    substr(name, 5), json_extract(value, '$[0]'), json_extract(value, '$[1]'),
    json_extract(value, '$[2]')
FROM facts WHERE name IN ('log head', 'log tail');
