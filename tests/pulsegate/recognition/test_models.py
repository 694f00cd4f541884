import json
import shutil

import pytest

from pulsegate.errors import ModelError
from pulsegate.recognition.models import MANIFEST, SHIPPED, Models


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "models")


def test_each_shipped_model_is_listed_and_has_a_card(models):
    listed = set(json.loads((SHIPPED / MANIFEST).read_text())["models"])
    assert listed == {path.stem for path in SHIPPED.glob("*.onnx")}
    assert listed == {path.stem for path in SHIPPED.glob("*.md")}
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 15_000_000
    models.verify_all()


def test_an_altered_model_is_refused(copy):
    with (copy / "ecg_qrs.onnx").open("ab") as file:
        file.write(b"\0")
    with pytest.raises(ModelError, match="hash"):
        Models(copy).verify_all()


@pytest.mark.parametrize("name", ["fusion_ann.onnx", MANIFEST])
def test_a_missing_file_is_named(copy, name):
    (copy / name).unlink()
    with pytest.raises(ModelError, match=name):
        Models(copy).verify_all()
