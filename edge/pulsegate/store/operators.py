"""Those who may work the door: operators with their one-time codes, and the API's tokens."""

from dataclasses import dataclass, field
from enum import StrEnum

from pulsegate.events import Origin
from pulsegate.store.connection import Connection
from pulsegate.store.records import fold
from pulsegate.store.sealing import Sealer

FIRST_ADMINISTRATOR = 1  # the id of the account that every home starts with
AccountRow = tuple[object, ...]


class Role(StrEnum):
    ADMINISTRATOR = "administrator"
    ENROLLER = "enroller"
    GUARD = "guard"
    AUDITOR = "auditor"


@dataclass(frozen=True)
class Operator:
    id: int
    name: str
    role: Role
    password_hash: str | None = field(repr=False)  # None until they have used their set-up code.
    uses_codes: bool
    is_on_hold: bool  # They came from a backup, and nobody has confirmed them yet.

    @property
    def can_sign_in(self) -> bool:
        return self.password_hash is not None and not self.is_on_hold

    @property
    def state(self) -> str:
        if self.is_on_hold:
            return "on hold"
        return "active" if self.password_hash else "no password yet"

    def report(self) -> dict[str, object]:
        shown = ("id", "name", "role", "state", "uses_codes")
        return {name: getattr(self, name) for name in shown}


class Operators:
    def __init__(self, db: Connection, sealer: Sealer) -> None:
        self._db, self._sealer = db, sealer

    def all(self) -> list[Operator]:
        """Every operator, the oldest account first."""
        return self._operators("1")

    def by_id(self, number: int) -> Operator | None:
        return next(iter(self._operators("id = ?", number)), None)

    def named(self, name: str) -> Operator | None:
        return next(iter(self._operators("folded_name = ?", fold(name))), None)

    def by_setup_code(self, digest: str) -> Operator | None:
        return next(iter(self._operators("setup_code_digest = ?", digest)), None)

    def add(self, name: str, role: Role) -> Operator:
        insert = "INSERT INTO operators (name, folded_name, role) VALUES (?, ?, ?) RETURNING id"
        return self._operators("id = ?", self._db.value(insert, name, fold(name), role.value))[0]

    def delete(self, number: int) -> None:
        self._db.query("DELETE FROM operators WHERE id = ?", number)

    def rows(self) -> list[AccountRow]:
        """Every account with its secrets, for `replace_all` in another copy of this home."""
        return self._db.query("SELECT * FROM operators")

    def replace_all(self, rows: list[AccountRow]) -> None:
        self._db.query("DELETE FROM operators")
        for row in rows:
            self._db.query(f"INSERT INTO operators VALUES ({', '.join('?' * len(row))})", *row)

    def rename(self, number: int, name: str) -> None:
        self._update(number, name=name, folded_name=fold(name))

    def set_role(self, number: int, role: Role) -> None:
        self._update(number, role=role.value)

    def set_on_hold(self, number: int, is_on_hold: bool) -> None:
        self._update(number, is_on_hold=is_on_hold)

    def set_password(self, number: int, hashed: str) -> None:
        self._update(number, password_hash=hashed, setup_code_digest=None)

    def start_afresh(self, number: int, setup_code_digest: str, issuer: int | None) -> None:
        """Forgets the password and the one-time codes. Only the set-up code opens the account."""
        self._update(number, password_hash=None, setup_code_digest=setup_code_digest, is_on_hold=0)
        self._update(number, setup_code_issuer=issuer)
        self.set_code_secret(number, None)

    def void_setup_codes(self, issuer: int) -> None:
        update = "UPDATE operators SET setup_code_digest = NULL WHERE setup_code_issuer = ?"
        self._db.query(update, issuer)

    def code_secret(self, number: int) -> bytes | None:
        sealed = self._db.value("SELECT sealed_code_secret FROM operators WHERE id = ?", number)
        return self._sealer.open(sealed, "one-time", "secret", str(number)) if sealed else None

    def set_code_secret(self, number: int, secret: bytes | None) -> None:
        sealed = self._sealer.seal(secret, "one-time", "secret", str(number)) if secret else None
        self._update(number, sealed_code_secret=sealed, last_code_step=0)

    def use_code_step(self, number: int, step: int) -> bool:
        """Uses up a one-time code's time step.

        Returns whether it is later than all that were used.
        """
        update = "UPDATE operators SET last_code_step = ?2 WHERE id = ?1 AND last_code_step < ?2"
        return bool(self._db.query(f"{update} RETURNING id", number, step))

    def _update(self, number: int, **columns: object) -> None:
        assignments = ", ".join(f"{column} = ?" for column in columns)
        update = f"UPDATE operators SET {assignments} WHERE id = ?"
        self._db.query(update, *columns.values(), number)

    def _operators(self, test: str, *values: object) -> list[Operator]:
        columns = "id, name, role, password_hash, sealed_code_secret IS NOT NULL, is_on_hold"
        rows = self._db.query(f"SELECT {columns} FROM operators WHERE {test} ORDER BY id", *values)
        return [
            Operator(number, name, Role(role), hashed, bool(uses_codes), bool(is_on_hold))
            for number, name, role, hashed, uses_codes, is_on_hold in rows
        ]


@dataclass(frozen=True)
class Token:
    id: int
    name: str
    scopes: list[str]
    created_at: str
    issuer: int | None  # the id of the operator who made it; None if the device's owner did

    @property
    def origin(self) -> Origin:
        return Origin(f"token {self.name}", self.name)


class Tokens:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def all(self) -> list[Token]:
        return self._tokens("1")

    def by_digest(self, digest: bytes) -> Token | None:
        return next(iter(self._tokens("digest = ?", digest)), None)

    def digests(self) -> dict[str, bytes]:
        """The digest of each token's secret, by the token's name."""
        return dict(self._db.query("SELECT name, digest FROM tokens"))

    def add(self, name: str, scopes: list[str], at: str, digest: bytes, issuer: int | None) -> bool:
        """Adds a token, and returns whether its name was free."""
        insert = "INSERT OR IGNORE INTO tokens VALUES (NULL, ?, ?, ?, ?, ?) RETURNING id"
        return bool(self._db.query(insert, name, " ".join(scopes), at, digest, issuer))

    def delete(self, name: str) -> bool:
        return bool(self._db.query("DELETE FROM tokens WHERE name = ? RETURNING id", name))

    def _tokens(self, test: str, *values: object) -> list[Token]:
        select = (
            f"SELECT id, name, scopes, created_at, issuer FROM tokens WHERE {test} ORDER BY name"
        )
        rows = self._db.query(select, *values)
        return [Token(number, name, scopes.split(), *rest) for number, name, scopes, *rest in rows]
