from dataclasses import replace

import numpy as np
import pytest

from pulsegate.errors import ModelError
from pulsegate.models import SHIPPED, Models
from pulsegate.traits.fingerprint import Fingerprint
from pulsegate_train.ecg import corpus


@pytest.mark.data
def test_nobody_is_in_both_training_and_test(shop):
    train, test = (
        {s.person for s in corpus.sittings(shop.data, split)} for split in ("train", "test")
    )
    assert (len(train), len(test), train & test) == (30, 30, set())
    assert len(corpus.arrhythmia(shop.data, "train")) == 21  # DS1 less record 201


@pytest.mark.data
@pytest.mark.torch
def test_a_short_run_builds_every_model(shop, tmp_path):
    from pulsegate_train.cli import commands

    options = ["--data", shop.data, "--out", tmp_path / "out", "--work", tmp_path, "--effort", 0.02]
    commands.main(["all", *map(str, options)], standalone_mode=False)
    built = Models(tmp_path / "out")
    built.load_all()
    assert {p.name for p in built.folder.glob("*.onnx")} == {p.name for p in SHIPPED.glob("*.onnx")}
    assert np.all(np.diff(Fingerprint(built).calibration.scores) > 0)


@pytest.mark.torch
def test_an_export_that_differs_from_pytorch_is_refused(shop, tmp_path):
    import torch

    from pulsegate_train.export import export

    class DependsOnSize(torch.nn.Module):
        def forward(self, values):
            return values * int(values.shape[0])

    with pytest.raises(ModelError, match="differs"):
        export(replace(shop, out=tmp_path), "bad", DependsOnSize(), {"values": ("count",)})
    assert not list(tmp_path.iterdir())


@pytest.mark.torch
def test_any_position_of_the_search_is_a_monotone_network():
    from pulsegate_train.fusion.woa_ann import MonotoneAnn

    rng = np.random.default_rng(0)
    for _ in range(50):
        network, evidence = (
            MonotoneAnn(rng.uniform(-1, 1, MonotoneAnn.SIZE)),
            rng.uniform(0, 10, (99, 3)),
        )
        better = evidence + 0.01 * np.eye(3)[rng.integers(3, size=99)]
        assert np.all(network.outputs(better) > network.outputs(evidence))
