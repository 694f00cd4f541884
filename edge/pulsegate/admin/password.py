"""The administrator's password. Choosing one needs a code that only the device's owner can get."""

import hashlib
import hmac
import math
import threading
from ipaddress import ip_network

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from pulsegate.errors import InputError, ThrottledError
from pulsegate.events import EventKind, Origin
from pulsegate.store.database import Store
from pulsegate.store.sealing import new_spelt_secret

SHORTEST, LONGEST = 12, 200
_PAGES = Origin("pages")
_SUBJECT_PREFIX = "sign-in "
_LONGEST_WAIT = 900  # seconds
_HASHER = PasswordHasher(time_cost=4, memory_cost=32 * 1024, parallelism=1)
_one_at_a_time = threading.Lock()  # bounds the memory, and guesses cannot outrun their count


class SignInEvent(EventKind):
    SETUP_CODE_ISSUED = "set-up code issued"
    PASSWORD_SET = "password set"
    SIGNED_IN = "signed in"
    SIGNED_OUT = "signed out"
    FAILED = "sign-in failed"


def password_hash(store: Store) -> str | None:
    return store.password.read().hash


def issue_setup_code(store: Store, origin: Origin) -> str:
    """Forgets the password, which signs everyone out."""
    code = new_spelt_secret(10)
    with store.transaction():
        store.password.update(hash=None, setup_code_digest=_digest(code))
        store.failures.reset_all(_SUBJECT_PREFIX)
        store.log(SignInEvent.SETUP_CODE_ISSUED, None, origin)
    return code


def choose_password(store: Store, address: str, code: str, new: str) -> None:
    _check_new(new)
    with _one_at_a_time:
        _throttle(store, address)
        is_right = hmac.compare_digest(store.password.read().setup_code_digest or "", _digest(code))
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
        known = password_hash(store)
        try:
            is_right = known is not None and _HASHER.verify(known, password)
        except VerificationError:
            is_right = False
        _count(store, address, is_right, "that is not the password")


def _check_new(password: str) -> None:
    if not SHORTEST <= len(password) <= LONGEST:
        raise InputError(f"a password needs {SHORTEST} to {LONGEST} characters")


def _set(store: Store, password: str) -> None:
    hashed = _HASHER.hash(password)
    with store.transaction():
        store.password.update(hash=hashed, setup_code_digest=None)
        store.log(SignInEvent.PASSWORD_SET, None, _PAGES)


def _throttle(store: Store, address: str) -> None:
    failures = store.failures.of(_subject(address))
    if seconds := failures.wait(store.time.now().moment, _LONGEST_WAIT):
        raise ThrottledError(f"too many wrong tries; wait {math.ceil(seconds)} s")


def _count(store: Store, address: str, is_right: bool, complaint: str) -> None:
    with store.transaction():
        if is_right:
            return store.failures.reset(_subject(address))
        store.failures.add(_subject(address), store.time.now().moment)
        store.log(SignInEvent.FAILED, None, _PAGES, f"from {address}")
    raise InputError(complaint)


def _subject(address: str) -> str:
    """One host may hold a whole IPv6 network, or all of loopback."""
    host = ip_network(address.removeprefix("::ffff:").partition("%")[0])
    if host.is_loopback:
        return f"{_SUBJECT_PREFIX}here"
    return f"{_SUBJECT_PREFIX}{host.supernet(new_prefix=64) if host.version == 6 else host}"


def _digest(code: str) -> str:
    return hashlib.sha256("".join(filter(str.isalnum, code.upper())).encode()).hexdigest()
