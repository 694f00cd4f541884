import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def test_a_kill_loses_no_acknowledged_change_leaves_none_half_made_and_locks(home, request):
    count = 1000 if request.config.getoption("--long") else 12
    paths = os.pathsep.join([str(HERE.parent / "stand_ins"), *sys.path[1:]])
    environment = os.environ | {"PYTHONPATH": paths, "BENCH_FOLDER": str(home)}
    command = [sys.executable, HERE / "kills.py", home, str(count)]
    assert subprocess.run(command, env=environment, check=False).returncode == 0
