"""The CNN that marks sclera and iris, in a whole frame or in a cut-out."""

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from pulsegate.arrays import Array
from pulsegate.recognition.traits.frames import normalise_light
from pulsegate.sim.eyes import Eye
from pulsegate.sim.optics import photograph
from pulsegate.sim.portraits import Pose, paint
from pulsegate_train.clutter import add_clutter
from pulsegate_train.export import export
from pulsegate_train.fitting import fit, forward, tensor
from pulsegate_train.layers import UNet, conv2d
from pulsegate_train.workspace import Workspace

_SHAPE = (112, 160)
_SCENES = 9000
_BATCH = 12
_STEPS = 7000


class MaskNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.logits = nn.Sequential(conv2d(3, 16, 2), UNet([16, 32, 48, 64], 2))

    def forward(self, image: Tensor) -> Tensor:
        return torch.sigmoid(self.logits(image))


def train(workspace: Workspace) -> None:
    rng = workspace.rng("sclera mask")
    scenes = workspace.cached("eye_scenes", lambda: _scenes(rng, workspace.scaled(_SCENES)))
    network = MaskNet()

    def batch_loss() -> Tensor:
        chosen = rng.integers(len(scenes), size=_BATCH)
        images, masks = zip(*(_example(rng, scenes[index]) for index in chosen), strict=True)
        logits = forward(network.logits, tensor(np.concatenate(images)))
        return 10 * functional.binary_cross_entropy_with_logits(logits, tensor(np.stack(masks)))

    fit(workspace, "sclera_mask", network, batch_loss, _STEPS, rate=5e-3)
    export(workspace, "sclera_mask", network, {"image": (1, 3, "height", "width")})


def _scenes(rng: Generator, count: int) -> list[Array]:
    """Each is B, G, R, sclera and iris, with white at 170 to leave room for glints."""
    scenes = []
    for _ in trange(count, desc="eyes"):
        radius = rng.uniform(25, 42) if rng.random() < 0.45 else 5 * 15 ** rng.random()
        centre = complex(*(rng.uniform(0.3, 0.7, 2) * _SHAPE[::-1]))
        gaze = complex(*rng.normal(0, [0.4, 0.18]))
        openness = rng.uniform(0.7, 1.2) if rng.random() < 0.88 else rng.uniform(-0.3, 0.7)
        pose = Pose(_SHAPE, centre, radius, rng.normal(0, 0.17), gaze, max(openness, 0))
        portrait = paint(rng, Eye.random(rng), pose)
        layers = np.dstack([portrait.image, portrait.sclera, portrait.iris])
        scenes.append(np.clip(layers * 170, 0, 255).astype(np.uint8))
    return scenes


def _example(rng: Generator, scene: Array) -> tuple[Array, Array]:
    layers = scene[:, :: rng.choice([-1, 1])] / np.float32(170)
    image, masks = layers[..., :3].copy(), layers[..., 3:].copy()
    if rng.random() < 0.4:
        add_clutter(rng, image, masks)
    grey = image.mean(axis=2, keepdims=True)
    image = np.maximum(grey + (image - grey) * rng.uniform(0.5, 1.35), 0) ** rng.uniform(0.65, 1.5)
    picture = photograph(rng, image, rng.uniform(0.5, 1.2), blur=1.0)
    halved = cv2.resize(masks, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return normalise_light(picture), halved.transpose(2, 0, 1)
