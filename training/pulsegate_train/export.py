"""Writes models and calibrations into a models folder, and keeps its manifest."""

import hashlib
import io
import json
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pulsegate.errors import ModelError
from pulsegate.models import MANIFEST, Network
from pulsegate_train.workshop import Workshop

OPSET = 17
_TOLERANCE = 1e-3


def export(
    shop: Workshop, name: str, network: nn.Module, inputs: Mapping[str, tuple[int | str, ...]]
) -> None:
    """Export a network. Named axes are free; the graph must match PyTorch at another size."""

    def examples(free_size: int) -> tuple[Tensor, ...]:
        return tuple(
            torch.randn([free_size if isinstance(axis, str) else axis for axis in shape])
            for shape in inputs.values()
        )

    free_axes = {
        input_name: {index: axis for index, axis in enumerate(shape) if isinstance(axis, str)}
        for input_name, shape in inputs.items()
    }
    graph = io.BytesIO()
    network.eval()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            examples(64),
            graph,  # type: ignore[arg-type]
            input_names=list(inputs),
            dynamic_axes=free_axes,
            opset_version=OPSET,
            dynamo=False,
        )
    check = examples(96)
    with torch.no_grad():
        expected = network(*check).numpy()
    actual = Network(graph.getvalue())(*(example.numpy() for example in check))
    difference = float(np.abs(actual - expected).max() / max(1, np.abs(expected).max()))
    if not difference < _TOLERANCE:
        raise ModelError(f"the exported {name} differs from PyTorch by {difference:.2g}")
    facts = {
        "inputs": inputs,
        "parameters": sum(weights.numel() for weights in network.parameters()),
        "export_difference": float(f"{difference:.1g}"),
    }
    save_graph(shop, name, graph.getvalue(), facts)


def save_graph(shop: Workshop, name: str, graph: bytes, facts: Mapping[str, Any]) -> None:
    shop.out.mkdir(parents=True, exist_ok=True)
    (shop.out / f"{name}.onnx").write_bytes(graph)
    digest = hashlib.sha256(graph).hexdigest()
    _record(shop, "models", name, {"sha256": digest, "seed": shop.seed, **facts})


def save_calibration(shop: Workshop, name: str, calibration: Mapping[str, Any]) -> None:
    _record(shop, "calibration", name, calibration)


def save_search(shop: Workshop, name: str, outcome: Mapping[str, Any]) -> None:
    """What an optimiser chose for a model."""
    _record(shop, "searches", name, outcome)


def _record(shop: Workshop, section: str, name: str, entry: Mapping[str, Any]) -> None:
    path = shop.out / MANIFEST
    manifest = json.loads(path.read_text()) if path.exists() else {"models": {}, "calibration": {}}
    manifest.setdefault(section, {})[name] = entry
    path.write_text(json.dumps(manifest, indent=1, sort_keys=True) + "\n")
