"""The API's tokens. Only their hashes are stored."""

import hashlib
import secrets
from collections.abc import Collection
from dataclasses import dataclass

from pulsegate.errors import InputError, NotFoundError
from pulsegate.store.database import Store
from pulsegate.store.records import tidy_name

SCOPES = {
    "people:read": "List people and schedules, and export a person",
    "people:write": "Add, enrol, change and erase people, and set schedules",
    "events:read": "Read the log",
    "door:read": "Read the door's state and alarms",
    "door:control": "Unlock, lock down and clear alarms",
    "verify": "Ask for verifications",
}


@dataclass(frozen=True)
class Token:
    id: int
    name: str
    scopes: list[str]
    created_at: str

    @property
    def source(self) -> str:
        return f"token {self.name}"


def create_token(store: Store, name: str, scopes: Collection[str], source: str) -> str:
    name, secret = tidy_name(name), f"pg_{secrets.token_urlsafe(32)}"
    if not scopes or not set(scopes) <= SCOPES.keys():
        raise InputError(f"a token needs one or more of the scopes {', '.join(SCOPES)}")
    listed = " ".join(sorted(set(scopes)))
    with store.transaction():
        insert = "INSERT OR IGNORE INTO tokens VALUES (NULL, ?, ?, ?, ?) RETURNING id"
        if not store.db.query(insert, name, listed, store.time.now().stamp, _digest(secret)):
            raise InputError(f"there is a token named {name!r} already")
        store.log("token created", None, source, f"{name}: {listed}")
    return secret


def revoke_token(store: Store, name: str, source: str) -> None:
    with store.transaction():
        if not store.db.query("DELETE FROM tokens WHERE name = ? RETURNING id", name):
            raise NotFoundError(f"there is no token named {name!r}")
        store.log("token revoked", None, source, name)


def all_tokens(store: Store) -> list[Token]:
    return _tokens(store, "1")


def find_token(store: Store, secret: str) -> Token | None:
    return next(iter(_tokens(store, "digest = ?", _digest(secret))), None)


def _tokens(store: Store, test: str, *values: object) -> list[Token]:
    select = f"SELECT id, name, scopes, created_at FROM tokens WHERE {test} ORDER BY name"
    rows = store.db.query(select, *values)
    return [Token(number, name, scopes.split(), at) for number, name, scopes, at in rows]


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()
