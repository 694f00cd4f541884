"""The administrator's password. Choosing one needs a code that only the device's owner can get."""

import hashlib
import hmac
import math
import threading
from ipaddress import ip_network

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from pulsegate.errors import InputError, ThrottledError
from pulsegate.sources import PAGES
from pulsegate.store.database import Store
from pulsegate.store.sealing import new_spelt_secret

SHORTEST, LONGEST = 12, 200
_PASSWORD, _CODE = "password", "set-up code"
_LONGEST_WAIT = 900  # seconds
_HASHER = PasswordHasher(time_cost=4, memory_cost=32 * 1024, parallelism=1)
_one_at_a_time = threading.Lock()  # bounds the memory, and guesses cannot outrun their count


def password_hash(store: Store) -> str | None:
    found: str | None = store.db.fact(_PASSWORD)
    return found


def issue_setup_code(store: Store, source: str) -> str:
    """Forgets the password, which signs everyone out."""
    code = new_spelt_secret(10)
    with store.transaction():
        store.db.set_fact(_PASSWORD, None)
        store.db.set_fact(_CODE, _digest(code))
        store.db.query("DELETE FROM failures WHERE subject LIKE 'sign-in %'")
        store.log("set-up code issued", None, source)
    return code


def choose_password(store: Store, address: str, code: str, new: str) -> None:
    _check_new(new)
    with _one_at_a_time:
        _throttle(store, address)
        is_right = hmac.compare_digest(store.db.fact(_CODE) or "", _digest(code))
        _count(store, address, is_right, "that is not the set-up code")
        _set(store, new)


def change_password(store: Store, address: str, old: str, new: str) -> None:
    _check_new(new)
    check_password(store, address, old)
    with _one_at_a_time:
        _set(store, new)


def check_password(store: Store, address: str, password: str) -> None:
    with _one_at_a_time:
        _throttle(store, address)
        try:
            is_right = bool(known := password_hash(store)) and _HASHER.verify(known or "", password)
        except VerificationError:
            is_right = False
        _count(store, address, is_right, "that is not the password")


def _check_new(password: str) -> None:
    if not SHORTEST <= len(password) <= LONGEST:
        raise InputError(f"a password needs {SHORTEST} to {LONGEST} characters")


def _set(store: Store, password: str) -> None:
    hashed = _HASHER.hash(password)
    with store.transaction():
        store.db.set_fact(_PASSWORD, hashed)
        store.db.set_fact(_CODE, None)
        store.log("password set", None, PAGES)


def _throttle(store: Store, address: str) -> None:
    failures = store.failures.over_the_limit().get(_subject(address))
    if failures and (seconds := failures.wait(store.time.now().moment, _LONGEST_WAIT)):
        raise ThrottledError(f"too many wrong tries; wait {math.ceil(seconds)} s")


def _count(store: Store, address: str, is_right: bool, complaint: str) -> None:
    with store.transaction():
        if is_right:
            return store.failures.reset(_subject(address))
        store.failures.add(_subject(address), store.time.now().moment)
        store.log("sign-in failed", None, PAGES, f"from {address}")
    raise InputError(complaint)


def _subject(address: str) -> str:
    """One host may hold a whole IPv6 network, or all of loopback."""
    host = ip_network(address.removeprefix("::ffff:").partition("%")[0])
    if host.is_loopback:
        return "sign-in here"
    return f"sign-in {host.supernet(new_prefix=64) if host.version == 6 else host}"


def _digest(code: str) -> str:
    return hashlib.sha256("".join(filter(str.isalnum, code.upper())).encode()).hexdigest()
