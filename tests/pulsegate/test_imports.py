import os
import subprocess
import sys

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


def test_help_and_listing_load_no_model_runtime():
    assert not modules_after("import pulsegate.cli, pulsegate.home") & {
        "onnxruntime",
        "cv2",
        "scipy",
    }


def test_running_a_model_leaves_no_telemetry_behind(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name.startswith("PYTHON")}
    script = "from pulsegate.models import Models; Models()['fusion_ann']"
    subprocess.run([sys.executable, "-c", script], env=environment | {"HOME": tmp_path}, check=True)
    assert list(tmp_path.iterdir()) == []
