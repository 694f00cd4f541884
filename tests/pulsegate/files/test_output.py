import subprocess
import sys

import pytest

from pulsegate.errors import InputError
from pulsegate.files.output import replacing
from pulsegate.files.tables import write_table


@pytest.mark.parametrize("name", ["earlier", "link"])
def test_a_failure_leaves_the_earlier_file_whole(tmp_path, name):
    (tmp_path / "earlier").write_text("whole")
    (tmp_path / "link").symlink_to("earlier")
    with pytest.raises(InputError), replacing(tmp_path / name) as file:
        file.write(b"half")
        raise InputError("a bad row")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "earlier": "whole",
        "link": "whole",
    }


def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    (target := tmp_path / "roster.csv").touch(0o600)
    (link := tmp_path / "link").symlink_to(target)
    for path in (target, link):
        with replacing(path, public=True) as file:
            file.write(path.name.encode())
        assert (target.read_text(), target.stat().st_mode & 0o777) == (path.name, 0o600)


def test_a_result_is_for_its_owner_alone_unless_it_is_public(tmp_path):
    (earlier := tmp_path / "earlier.csv").touch()
    earlier.chmod(0o644)
    for path in (earlier, tmp_path / "new.csv"):
        write_table(path, ["name"], [["Ada"]])
        assert path.stat().st_mode & 0o777 == 0o600
    (usual := tmp_path / "usual").touch()
    with replacing(tmp_path / "public.json", public=True):
        pass
    assert (tmp_path / "public.json").stat().st_mode == usual.stat().st_mode


def test_two_writers_do_not_mix_their_results(tmp_path):
    with replacing(tmp_path / "out") as first, replacing(tmp_path / "out") as second:
        first.write(b"one")
        second.write(b"the other")
    assert (tmp_path / "out").read_text() == "one"


def test_standard_output_is_added_to(tmp_path):
    script = """from pathlib import Path
from pulsegate.files.output import replacing
with replacing(Path("/dev/stdout")) as file: file.write(b"new")"""
    (log := tmp_path / "log").write_text("old ")
    with log.open("a") as output:
        subprocess.run([sys.executable, "-c", script], stdout=output, check=True)
    assert log.read_text() == "old new"
