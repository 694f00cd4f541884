"""Operators' passwords. Choosing one needs a code from the device's owner or an administrator."""

import hashlib
import math
import threading
from dataclasses import replace
from ipaddress import ip_network

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from pulsegate.admin.one_time_codes import use_code
from pulsegate.errors import InputError, ThrottledError
from pulsegate.events import EventKind, Origin
from pulsegate.store.database import Store
from pulsegate.store.operators import Operator, Operators, Role
from pulsegate.store.sealing import new_spelt_secret

SHORTEST, LONGEST = 12, 200
_PAGES = "pages"
_SUBJECT_PREFIX = "sign-in "
_LONGEST_WAIT_SECONDS = 900
_SETUP_CODE_BYTES = 10
_HASHER = PasswordHasher(time_cost=4, memory_cost=32 * 1024, parallelism=1)
_one_at_a_time = threading.Lock()  # It bounds the memory, and guesses cannot outrun their count.


class SignInEvent(EventKind):
    SETUP_CODE_ISSUED = "set-up code issued"
    PASSWORD_SET = "password set"
    SIGNED_IN = "signed in"
    SIGNED_OUT = "signed out"
    FAILED = "sign-in failed"


def origin_of(operator: Operator) -> Origin:
    return Origin(_PAGES, operator.name)


def operator_behind(store: Store, origin: Origin) -> int | None:
    """The id of the operator who acts, by the pages or by a token that they made."""
    if origin.source == _PAGES and (operator := store.operators.named(origin.actor)):
        return operator.id
    return next((each.issuer for each in store.tokens.all() if each.origin == origin), None)


def administrators(operators: Operators) -> list[Operator]:
    """The administrators, the oldest account first. There is always one."""
    return [each for each in operators.all() if each.role is Role.ADMINISTRATOR]


def issue_setup_code(store: Store, origin: Origin, operator: Operator | None = None) -> str:
    """Signs out the operator, or else the first administrator, and forgets how they signed in."""
    code = new_spelt_secret(_SETUP_CODE_BYTES)
    with store.transaction():
        operator = operator or administrators(store.operators)[0]
        store.operators.start_afresh(operator.id, _digest(code), operator_behind(store, origin))
        store.failures.reset_all(_SUBJECT_PREFIX)
        store.log(SignInEvent.SETUP_CODE_ISSUED, None, origin, f"for {operator.name}")
    return code


def choose_password(store: Store, address: str, code: str, new: str) -> Operator:
    with _one_at_a_time:
        _throttle(store, address, None)
        operator = store.operators.by_setup_code(_digest(code))
        if not operator:
            _count_failure(store, address, None)
            raise InputError("that is not the set-up code")
        _refuse_if_on_hold(operator)
        store.failures.reset(_subjects(address, None)[0])
        return _set(store, operator, new)


def change_password(store: Store, operator: Operator, new: str) -> Operator:
    """Sets a new password for an operator, whom `check_password` must just have returned."""
    with _one_at_a_time:
        return _set(store, operator, new)


def check_password(
    store: Store, address: str, password: str, name: str = "", code: str = ""
) -> Operator:
    """Returns the operator whose password and one-time code these are, or raises.

    While there is only one account it needs no name. A refusal does not say what was wrong.
    """
    with _one_at_a_time:
        everyone = store.operators.all()
        is_alone = len(everyone) == 1
        operator = everyone[0] if is_alone and not name else store.operators.named(name)
        _throttle(store, address, operator)
        is_right = _is_password_of(operator, password)
        if operator and is_right and (not operator.uses_codes or use_code(store, operator, code)):
            for subject in _subjects(address, operator):
                store.failures.reset(subject)
            _refuse_if_on_hold(operator)
            return operator
        _count_failure(store, address, operator)
    if any(each.uses_codes for each in everyone):
        raise InputError("that is not right; check each field, and use a code only once")
    raise InputError("that is not the password" + ("" if is_alone else " for that name"))


def check_new(password: str) -> None:
    if not SHORTEST <= len(password) <= LONGEST:
        raise InputError(f"a password needs {SHORTEST} to {LONGEST} characters")


def _is_password_of(operator: Operator | None, password: str) -> bool:
    if not (operator and operator.password_hash):
        _HASHER.hash(password)  # A name that nobody has takes as long to refuse.
        return False
    try:
        return _HASHER.verify(operator.password_hash, password)
    except VerificationError:
        return False


def _refuse_if_on_hold(operator: Operator) -> None:
    if operator.is_on_hold:
        raise InputError(
            "this account came from a backup and is on hold; an administrator can confirm it,"
            " or `pulsegate operator NAME --confirm` on the device"
        )


def _set(store: Store, operator: Operator, password: str) -> Operator:
    check_new(password)
    hashed = _HASHER.hash(password)
    with store.transaction():
        if store.operators.by_id(operator.id) != operator:
            raise InputError("the account was changed meanwhile; try again")
        store.operators.set_password(operator.id, hashed)
        store.log(SignInEvent.PASSWORD_SET, None, origin_of(operator))
    return replace(operator, password_hash=hashed)


def _throttle(store: Store, address: str, operator: Operator | None) -> None:
    now, counts = store.time.now().moment, map(store.failures.of, _subjects(address, operator))
    if seconds := max(failures.wait(now, _LONGEST_WAIT_SECONDS) for failures in counts):
        raise ThrottledError(f"too many wrong tries; wait {math.ceil(seconds)} s")


def _count_failure(store: Store, address: str, operator: Operator | None) -> None:
    """Counts and logs a failed sign-in.

    A name that nobody has is not logged, as it may be a password in the wrong field.
    """
    with store.transaction():
        for subject in _subjects(address, operator):
            store.failures.add(subject, store.time.now().moment)
        whose = f"as {operator.name}, " if operator else ""
        store.log(SignInEvent.FAILED, None, Origin(_PAGES), f"{whose}from {address}")


def _subjects(address: str, operator: Operator | None) -> list[str]:
    """The subjects against which a failed sign-in counts.

    Failures count against the address, and against the account at that address. With only the
    first, a guard could clear the count of their guesses by signing in as themselves.
    """
    place = f"{_SUBJECT_PREFIX}{_place(address)}"
    return [place, f"{place} as {operator.id}"] if operator else [place]


def _place(address: str) -> str:
    """The place under which an address's failures are counted.

    A whole IPv6 network counts as one address, and so does loopback, as one host can use all.
    """
    host = ip_network(address.partition("%")[0])
    if host.is_loopback:
        return "here"
    return str(host.supernet(new_prefix=64) if host.version == 6 else host)


def _digest(code: str) -> str:
    return hashlib.sha256("".join(filter(str.isalnum, code.upper())).encode()).hexdigest()
