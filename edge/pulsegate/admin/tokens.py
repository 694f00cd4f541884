"""The API's tokens. Only their hashes are stored."""

import hashlib
import secrets
from collections.abc import Collection

from pulsegate.admin.password import operator_behind
from pulsegate.admin.permissions import SCOPES
from pulsegate.errors import InputError, NotFoundError
from pulsegate.events import EventKind, Origin
from pulsegate.store.database import Store
from pulsegate.store.operators import Token, Tokens
from pulsegate.store.records import tidy_name


class TokenEvent(EventKind):
    CREATED = "token created"
    REVOKED = "token revoked"


def create_token(store: Store, name: str, scopes: Collection[str], origin: Origin) -> str:
    name, secret = tidy_name(name), f"pg_{secrets.token_urlsafe(32)}"
    if not scopes or not set(scopes) <= SCOPES.keys():
        raise InputError(f"a token needs one or more of the scopes {', '.join(SCOPES)}")
    listed = sorted(set(scopes))
    with store.transaction():
        issuer = operator_behind(store, origin)
        if not store.tokens.add(name, listed, store.time.now().stamp, _digest(secret), issuer):
            raise InputError(f"there is a token named {name!r} already")
        store.log(TokenEvent.CREATED, None, origin, f"{name}: {' '.join(listed)}")
    return secret


def revoke_token(store: Store, name: str, origin: Origin) -> None:
    name = tidy_name(name)
    with store.transaction():
        if not store.tokens.delete(name):
            raise NotFoundError(f"there is no token named {name!r}")
        store.log(TokenEvent.REVOKED, None, origin, name)


def find_token(tokens: Tokens, secret: str) -> Token | None:
    return tokens.by_digest(_digest(secret))


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()
