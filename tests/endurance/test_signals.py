import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
SHARES = 4  # of a long run, which mostly waits


def run_script(name, home, *arguments):
    path = os.pathsep.join([str(HERE.parent / "stand_ins"), *sys.path])
    environment = os.environ | {"PYTHONPATH": path, "BENCH_FOLDER": str(home)}
    command = [sys.executable, HERE / name, home, *map(str, arguments)]
    return subprocess.check_output(command, env=environment, text=True)


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(SHARES if metafunc.config.getoption("--long") else 1))


def test_a_kill_loses_nothing_acknowledged_and_leaves_the_door_locked(home, request):
    count = 1000 if request.config.getoption("--long") else 12
    print(summary := run_script("kills.py", home, count))
    assert summary.startswith(f"{count} kills")


def test_the_service_stops_at_any_moment_and_leaves_the_door_locked(home, request, seed):
    count = 1000 // SHARES if request.config.getoption("--long") else 4
    print(summary := run_script("stops.py", home, count, seed))
    assert summary.startswith(f"{count} stops")
