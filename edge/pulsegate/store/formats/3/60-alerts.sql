-- Each address that alerts go to. It is known by a keyed digest, as its URL holds secrets.
CREATE TABLE alert_targets (
    target TEXT PRIMARY KEY,
    fault TEXT NOT NULL DEFAULT '',  -- why the last sending failed
    delivered_at TEXT
);

-- Alarms that are alike share a row, so the queue stays small however long the network is down.
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    target TEXT NOT NULL REFERENCES alert_targets ON DELETE CASCADE,
    kind TEXT NOT NULL,
    person TEXT NOT NULL,
    door TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    at TEXT NOT NULL,                       -- of the latest alarm
    waiting INTEGER NOT NULL DEFAULT 1,     -- the alarms that have not been delivered
    tries INTEGER NOT NULL DEFAULT 0,       -- the sendings that failed, but may have arrived
    is_stalled INTEGER NOT NULL DEFAULT 0,  -- It has used up its tries.
    repeats INTEGER NOT NULL DEFAULT 0,     -- the deliveries since this alarm was last calm
    due REAL NOT NULL DEFAULT 0,            -- the stopwatch before which it is not sent
    UNIQUE (target, kind, person, door, simulated)
);

-- An alarm's event is logged just before it, and says whether it is simulated.
CREATE VIEW marked_alarms AS
SELECT id, kind, person, door, at, coalesce((
    SELECT simulated FROM events INDEXED BY events_by_kind_and_time
    WHERE events.kind = 'alarm' AND instr(detail, alarms.kind) = 1
        AND events.door IN ('', alarms.door)
        AND events.at BETWEEN strftime('%Y-%m-%dT%H:%M:%S', alarms.at, '-2 seconds') AND alarms.at
    ORDER BY events.id DESC LIMIT 1
), 0) AS simulated
FROM alarms;

-- An alarm is queued in the transaction that raises it, so no crash or clearing can lose it.
CREATE TRIGGER alarm_raised AFTER INSERT ON alarms BEGIN
    INSERT INTO alerts (target, kind, person, door, simulated, at)
    SELECT target, kind, person, door, simulated, at FROM alert_targets, marked_alarms
    WHERE marked_alarms.id = new.id
    ON CONFLICT (target, kind, person, door, simulated)
    DO UPDATE SET at = excluded.at, waiting = waiting + 1, is_stalled = 0;
END;
