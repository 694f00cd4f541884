CREATE TABLE operators (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    folded_name TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,
    password_hash TEXT,
    setup_code_digest TEXT,
    sealed_code_secret BLOB,  -- of their one-time codes
    last_code_step INTEGER NOT NULL DEFAULT 0,  -- No code of this step or before is accepted.
    is_on_hold INTEGER NOT NULL DEFAULT 0  -- since a restore
);

-- The one password of format 2 becomes that of the first administrator.
INSERT INTO operators (name, folded_name, role, password_hash, setup_code_digest)
SELECT
    'administrator', 'administrator', 'administrator',
    (SELECT json_extract(value, '$') FROM facts WHERE name = 'password'),
    (SELECT json_extract(value, '$') FROM facts WHERE name = 'set-up code');
