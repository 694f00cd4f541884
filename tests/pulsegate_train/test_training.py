from dataclasses import replace

import numpy as np
import pytest

from pulsegate.errors import ModelError
from pulsegate.recognition.models import SHIPPED, Models
from pulsegate.recognition.traits.fingerprint.matcher import Fingerprint
from pulsegate_train.ecg import corpus


@pytest.mark.data
def test_nobody_is_in_both_training_and_test(workspace):
    train, test = (
        {s.person for s in corpus.sittings(workspace.data, split)} for split in ("train", "test")
    )
    assert (len(train), len(test), train & test) == (30, 30, set())
    assert len(corpus.arrhythmia(workspace.data, "train")) == 21  # DS1 less record 201


@pytest.mark.data
@pytest.mark.torch
def test_a_short_run_builds_every_model(workspace, tmp_path):
    from pulsegate_train.cli import commands

    options = [
        "--data",
        workspace.data,
        "--out",
        tmp_path / "out",
        "--work",
        tmp_path,
        "--effort",
        0.02,
    ]
    commands.main(["all", *map(str, options)], standalone_mode=False)
    built = Models(tmp_path / "out")
    built.verify_all()
    assert {p.name for p in built.folder.glob("*.onnx")} == {p.name for p in SHIPPED.glob("*.onnx")}
    assert np.all(np.diff(Fingerprint(built).calibration.scores) > 0)


@pytest.mark.torch
def test_an_export_that_differs_from_pytorch_is_refused(workspace, tmp_path):
    import torch

    from pulsegate_train.export import export

    class DependsOnSize(torch.nn.Module):
        def forward(self, values):
            return values * int(values.shape[0])

    with pytest.raises(ModelError, match="differs"):
        export(replace(workspace, out=tmp_path), "bad", DependsOnSize(), {"values": ("count",)})
    assert not list(tmp_path.iterdir())


@pytest.mark.torch
def test_any_position_of_the_search_is_a_monotone_network():
    from pulsegate_train.fitting import as_function
    from pulsegate_train.fusion.woa_ann import MonotoneAnn

    rng = np.random.default_rng(0)
    for _ in range(50):
        network, evidence = (
            MonotoneAnn(rng.uniform(-1, 1, MonotoneAnn.SIZE)),
            rng.uniform(0, 10, (99, 3)),
        )
        better = evidence + 0.01 * np.eye(3)[rng.integers(3, size=99)]
        assert np.all(as_function(network)(better) > as_function(network)(evidence))


@pytest.mark.torch
def test_any_weights_and_sigmoids_make_a_monotone_dbn():
    from pulsegate_train.fitting import as_function
    from pulsegate_train.fusion.ssa_dbn import Dbn

    rng = np.random.default_rng(0)
    for _ in range(50):
        fuse, evidence = (
            as_function(Dbn().shaped(rng.uniform(-1, 1, Dbn.SIZE))),
            rng.uniform(0, 10, (99, 3)),
        )
        assert np.all(fuse(evidence + 0.01 * np.eye(3)[rng.integers(3, size=99)]) > fuse(evidence))


@pytest.mark.torch
def test_contrastive_divergence_learns_that_two_units_fire_together():
    import torch

    from pulsegate_train.fusion.ssa_dbn import contrastive_divergence

    torch.manual_seed(0)
    visible = torch.bernoulli(torch.full((500, 1), 0.5)).repeat(1, 4)
    untrained, trained = (contrastive_divergence(visible, 3, steps)[2] for steps in (1, 600))
    assert trained < untrained / 4


@pytest.mark.torch
def test_the_densenet_has_77_convolutions():
    import torch

    from pulsegate_train.fingerprint.dense_net import DenseNet

    assert sum(isinstance(each, torch.nn.Conv2d) for each in DenseNet(4).modules()) == 77


@pytest.mark.torch
def test_the_exported_svm_is_the_fitted_one():
    from pulsegate_train.fitting import as_function
    from pulsegate_train.fusion.egwo_svm import RbfSvm, Scaling, SvmTask

    rows = np.random.default_rng(0).normal(3, 2, (80, 5))
    scaling, genuine = Scaling(rows, np.ones(5)), rows[:, 0] > 3
    scaled = scaling.apply_to(rows)
    svm = SvmTask((scaled, scaled), (genuine, genuine)).fitted(np.array([1, -1.0]))
    assert as_function(RbfSvm(scaling, svm))(rows) == pytest.approx(
        svm.decision_function(scaled), abs=1e-3
    )
