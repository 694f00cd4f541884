"""Adds, changes and removes operators. There is always an administrator."""

from pulsegate.admin.password import administrators, issue_setup_code
from pulsegate.admin.tokens import revoke_token
from pulsegate.errors import InputError, NotFoundError
from pulsegate.events import EventKind, Origin
from pulsegate.store.database import Store
from pulsegate.store.operators import FIRST_ADMINISTRATOR, AccountRow, Operator, Operators, Role
from pulsegate.store.records import tidy_name

MAX_NAME = 40


class OperatorEvent(EventKind):
    ADDED = "operator added"
    RENAMED = "operator renamed"
    ROLE_CHANGED = "operator role changed"
    REMOVED = "operator removed"
    CONFIRMED = "operator confirmed"


def find_operator(operators: Operators, name: str) -> Operator:
    if not (operator := operators.named(name)):
        raise NotFoundError(f"there is no operator named {name!r}")
    return operator


def numbered(operators: Operators, number: int) -> Operator:
    if not (operator := operators.by_id(number)):
        raise NotFoundError("there is no such operator; they may have been removed")
    return operator


def parse_role(text: str) -> Role:
    try:
        return Role(text)
    except ValueError as error:
        raise InputError(f"a role is one of {', '.join(Role)}") from error


def add_operator(store: Store, name: str, role: Role, origin: Origin) -> str:
    """Adds an operator, and returns the set-up code with which they choose a password.

    Nobody else then knows the password.
    """
    with store.transaction():
        operator = store.operators.add(_free_name(store.operators, name), role)
        store.log(OperatorEvent.ADDED, None, origin, f"{operator.name}: {role}")
        return issue_setup_code(store, origin, operator)


def rename_operator(store: Store, number: int, name: str, origin: Origin) -> None:
    with store.transaction():
        operator = numbered(store.operators, number)
        if (name := _free_name(store.operators, name, operator)) != operator.name:
            store.operators.rename(number, name)
            store.log(OperatorEvent.RENAMED, None, origin, f"{operator.name} is now {name}")


def set_role(store: Store, number: int, role: Role, origin: Origin) -> None:
    with store.transaction():
        operator = numbered(store.operators, number)
        if role != operator.role:
            _keep_an_administrator(store.operators, operator)
            _revoke_what_they_issued(store, operator, origin)
            store.operators.set_role(number, role)
            store.log(OperatorEvent.ROLE_CHANGED, None, origin, f"{operator.name}: {role}")


def remove_operator(store: Store, number: int, origin: Origin) -> None:
    with store.transaction():
        operator = numbered(store.operators, number)
        _keep_an_administrator(store.operators, operator)
        _revoke_what_they_issued(store, operator, origin)
        store.operators.delete(number)
        store.log(OperatorEvent.REMOVED, None, origin, operator.name)


def replace_accounts(store: Store, rows: list[AccountRow], origin: Origin) -> None:
    """Takes the accounts of a later copy of this home, and logs who came, went or changed role."""
    before = {each.id: each for each in store.operators.all()}
    store.operators.replace_all(rows)
    for each in store.operators.all():
        earlier = before.pop(each.id, None)
        if not earlier or earlier.role != each.role:
            kind = OperatorEvent.ROLE_CHANGED if earlier else OperatorEvent.ADDED
            store.log(kind, None, origin, f"{each.name}: {each.role}")
    for each in before.values():
        store.log(OperatorEvent.REMOVED, None, origin, each.name)


def has_named_accounts(operators: Operators) -> bool:
    """Whether there is any account but the one that every home starts with."""
    return [each.id for each in operators.all()] != [FIRST_ADMINISTRATOR]


def confirm_operator(store: Store, number: int, origin: Origin) -> None:
    """Takes an operator off the hold that a restore put them on, with their role and password."""
    with store.transaction():
        operator = numbered(store.operators, number)
        if operator.is_on_hold:
            store.operators.set_on_hold(number, False)
            store.log(OperatorEvent.CONFIRMED, None, origin, f"{operator.name}: {operator.role}")


def _free_name(operators: Operators, name: str, owner: Operator | None = None) -> str:
    name = tidy_name(name, MAX_NAME)
    if operators.named(name) not in (None, owner):
        raise InputError(f"there is an operator named {name!r} already")
    return name


def _revoke_what_they_issued(store: Store, leaving: Operator, origin: Origin) -> None:
    """An administrator has seen each code and token that they made, and could come back by one."""
    store.operators.void_setup_codes(leaving.id)
    for token in store.tokens.all():
        if token.issuer == leaving.id:
            revoke_token(store, token.name, origin)


def _keep_an_administrator(operators: Operators, leaving: Operator) -> None:
    """Raises InputError if the home would be left without an administrator.

    The last administrator who can sign in stays, even if another has been invited.
    """
    others = [each for each in administrators(operators) if each.id != leaving.id]
    if leaving.can_sign_in:
        others = [each for each in others if each.can_sign_in]
    if leaving.role is Role.ADMINISTRATOR and not others:
        raise InputError(f"{leaving.name!r} is the last administrator; set another one up first")
