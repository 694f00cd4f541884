import ast
import os
import subprocess
import sys
from pathlib import Path

import pulsegate

LOAD_EVERYTHING = """
import importlib, pkgutil, pulsegate
for module in pkgutil.walk_packages(pulsegate.__path__, "pulsegate."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
"""


def modules_after(code):
    script = f"{code}\nimport sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_the_device_package_needs_nothing_from_training():
    loaded = modules_after(LOAD_EVERYTHING)
    assert "pulsegate.controller.service" in loaded
    assert not loaded & {"torch", "pulsegate_train"}


def test_help_and_listing_load_no_model_runtime(home):
    script = f"""
from pulsegate.cli import pulsegate
for command in ("--help", "people", "log", "status"):
    pulsegate.main(["--home", "{home}", command], standalone_mode=False)
"""
    assert not modules_after(script) & {"onnxruntime", "cv2", "scipy", "flask"}


def test_running_a_model_leaves_no_telemetry_behind(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name.startswith("PYTHON")}
    script = "from pulsegate.recognition.models import Models; Models()['fusion_ann']"
    subprocess.run([sys.executable, "-c", script], env=environment | {"HOME": tmp_path}, check=True)
    assert list(tmp_path.iterdir()) == []


# Each part may import only those before it. The second line touches no device, database or clock.
ORDER = [
    *("errors", "arrays", "sources", "plane", "validation", "files.text", "prompts"),
    *("recognition", "access"),
    *("durable", "clock", "settings", "files", "trials", "store", "home", "operations"),
    *("devices", "admin", "controller", "links", "site", "web", "sim", "cli", "__main__"),
]
PURE = ORDER[ORDER.index("recognition") : ORDER.index("durable")]


def place(module):
    parts = module.split(".")[1:]
    return next(ORDER.index(name) for name in (".".join(parts[:2]), parts[0]) if name in ORDER)


def test_imports_go_one_way():
    root, checked = Path(pulsegate.__file__).parent, 0
    for path in set(root.rglob("*.py")) - {root / "__init__.py"}:
        own = place(".".join(path.relative_to(root.parent).with_suffix("").parts))
        for node in ast.walk(ast.parse(path.read_text())):
            if not isinstance(node, ast.Import | ast.ImportFrom):
                continue
            base = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for module in (base + alias.name for alias in node.names):
                top, checked = module.split(".")[0], checked + 1
                assert top != "pulsegate" or place(module) <= own, f"{path} imports {module}"
                assert top not in ("torch", "sklearn", "pulsegate_train"), path
                assert ORDER[own] not in PURE or top not in ("time", "sqlite3", "serial", "os"), (
                    path
                )
    assert checked > 1000
