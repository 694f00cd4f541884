import pytest

from pulsegate.admin.one_time_codes import new_secret
from pulsegate.admin.operators import add_operator
from pulsegate.admin.password import check_password, choose_password, issue_setup_code, origin_of
from pulsegate.admin.tokens import create_token, find_token
from pulsegate.errors import InputError
from pulsegate.events import CONTROLLER, unix_user
from pulsegate.store.home import Home
from pulsegate.store.operators import Role

PASSWORD, HERE = "correct horse battery", "127.0.0.1"


def states(run):
    return {each["name"]: each["state"] for each in run("operator", "--json").json}


def in_home(home, act, *arguments):
    store = Home(home).open_store()
    try:
        return act(store, HERE, *arguments)
    finally:
        store.close()


def test_the_command_adds_changes_and_removes(run, home):
    code = run("operator", "Gus", "--role", "guard", "--json").json["setup_code"]
    assert in_home(home, choose_password, code, PASSWORD).role == "guard"
    assert run("operator", "gus", "--role", "auditor", "--rename", "Gustav").out == (
        "Gustav: auditor, active\n"
    )
    assert run("operator", "Gustav", "--reset-password", "--json").json["state"] != "active"
    run("operator", "Gustav", "--role", "boss").assert_refused("a role is one of")
    run("operator", "--remove").assert_refused("NAME")
    run("operator", "administrator", "--remove").assert_refused("the last administrator")
    run("operator", "Gustav", "--remove")
    assert list(states(run)) == ["administrator"]
    (removal,) = run("log", "--kind", "operator removed", "--json").json
    assert (removal["detail"], removal["actor"]) == ("Gustav", unix_user())


def test_setup_resets_only_the_first_administrator_and_only_when_asked(run, home):
    for command in (["setup"], ["operator", "Gus", "--role", "guard"]):
        in_home(home, choose_password, run(*command, "--json").json["setup_code"], PASSWORD)
    assert run("setup", "--json").json["setup_code"] is None
    assert "'administrator'" in run("setup", "--reset-password").out
    assert states(run) == {"administrator": "no password yet", "Gus": "active"}


@pytest.mark.parametrize("backup_has_gus", [True, False])
def test_a_restore_brings_back_nobodys_access_until_it_is_confirmed(
    run, home, tmp_path, backup_has_gus
):
    """Either Gus is in the backup and has left, or the first administrator has handed over."""
    issued = run("setup", "--json").json
    in_home(home, choose_password, issued["setup_code"], PASSWORD)
    if not backup_has_gus:
        run("backup", tmp_path / "b")
    code = run("operator", "Gus", "--role", "administrator", "--json").json["setup_code"]
    in_home(home, choose_password, code, PASSWORD)
    if backup_has_gus:
        run("backup", tmp_path / "b")
    gone = "Gus" if backup_has_gus else "administrator"
    assert run("operator", gone, "--remove").code == 0
    key = ("--recovery-key", issued["recovery_key"])
    restored = run("restore", tmp_path / "b", "--replace", "--as-it-was", *key)
    assert "cannot sign in yet" in restored.out
    run("confirm-roster")
    with pytest.raises(InputError, match="on hold"):
        in_home(home, check_password, PASSWORD, gone)
    run("operator", gone, "--confirm")
    assert in_home(home, check_password, PASSWORD, gone).name == gone


def test_a_restore_leaves_the_accounts_as_they_are_now(run, home, store, tmp_path):
    def sign_up(*command, password=PASSWORD):
        code = run("operator", *command, "--json").json["setup_code"]
        return in_home(home, choose_password, code, password)

    issued = run("setup", "--json").json
    gus, _ = (sign_up(name, "--role", "administrator") for name in ("Gus", "Hal"))
    store.operators.set_code_secret(gus.id, new_secret())
    run("backup", tmp_path / "b")
    sign_up("Ivy", "--role", "administrator"), run("operator", "Hal", "--remove")
    sign_up("Gus", "--role", "guard", "--reset-password", password="another password")
    run("setup", "--reset-password"), store.close()
    run("restore", tmp_path / "b", "--replace", "--recovery-key", issued["recovery_key"])
    assert states(run) == dict.fromkeys(["administrator", "Gus", "Ivy"], "on hold")
    run("operator", "Gus", "--confirm"), run("operator", "administrator", "--confirm")
    assert in_home(home, check_password, "another password", "Gus").role == "guard"
    with pytest.raises(InputError, match="not the set-up code"):
        in_home(home, choose_password, issued["setup_code"], PASSWORD)
    assert run("log", "--kind", "operator removed", "--json").json[0]["detail"] == "Hal"


@pytest.mark.parametrize("leaving", [["--remove"], ["--role", "guard"]])
def test_unused_codes_and_tokens_end_with_the_administrator_who_made_them(run, store, leaving):
    def invite(name, origin):
        return add_operator(store, name, Role.ADMINISTRATOR, origin)

    choose_password(store, HERE, issue_setup_code(store, CONTROLLER), PASSWORD)
    by_gus = origin_of(choose_password(store, HERE, invite("Gus", CONTROLLER), PASSWORD))
    token = find_token(store.tokens, create_token(store, "his", ["operators"], by_gus))
    create_token(store, "the device's", ["verify"], CONTROLLER)
    choose_password(store, HERE, invite("Hal", by_gus), PASSWORD)
    void, sound = [invite("Ivy", by_gus), invite("Jo", token.origin)], invite("Kit", CONTROLLER)
    run("operator", "Gus", "--rename", "Gustav")
    assert run("operator", "Gustav", *leaving).code == 0
    for code in void:
        with pytest.raises(InputError, match="not the set-up code"):
            choose_password(store, HERE, code, PASSWORD)
    assert [each.name for each in store.tokens.all()] == ["the device's"]
    assert choose_password(store, HERE, sound, PASSWORD).name == "Kit"
    assert check_password(store, HERE, PASSWORD, "Hal")


def test_a_token_is_revoked_by_the_name_that_it_was_made_with(run):
    run("token", " Exam  desk", "--scope", "verify")
    assert run("token", " Exam  desk", "--revoke").code == 0
    assert run("token", "--json").json == []
    run("token", "--scope", "verify").assert_refused("NAME")
