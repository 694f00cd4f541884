"""The one training loop: AdamW with a one-cycle rate, resumable from its checkpoint."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from pulsegate.arrays import Array
from pulsegate_train.workspace import Workspace

_CHECKPOINT_EVERY = 200
_LEAST_STEPS = 20


def tensor(array: Array) -> Tensor:
    """The array as float32, with images in the memory layout that trains fastest."""
    values = torch.from_numpy(array).float()
    return values.contiguous(memory_format=torch.channels_last) if values.ndim == 4 else values


def forward(network: nn.Module, *inputs: Tensor) -> Tensor:
    """Run in bfloat16, which halves the time, and return float32 for the loss."""
    with torch.autocast("cpu", torch.bfloat16):
        output: Tensor = network(*inputs)
    return output.float()


def as_function(network: nn.Module) -> Callable[[Array], Array]:
    """The network, from arrays to arrays."""
    return torch.no_grad()(lambda inputs: np.asarray(network(tensor(inputs)).numpy()))


class _Descent:
    def __init__(self, network: nn.Module, steps: int, rate: float, decay: float) -> None:
        self._weights = list(network.parameters())
        self.optimiser = torch.optim.AdamW(self._weights, rate, weight_decay=decay, fused=True)
        self.schedule = torch.optim.lr_scheduler.OneCycleLR(
            self.optimiser, rate, max(steps, _LEAST_STEPS), pct_start=0.1
        )

    def step(self, loss: Tensor) -> float:
        self.optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self._weights, 2.0)
        self.optimiser.step()
        self.schedule.step()
        return loss.item()


def descend(
    network: nn.Module, batch_loss: Callable[[], Tensor], steps: int, rate: float, decay: float
) -> None:
    """A training that is too short to need a checkpoint or a progress bar."""
    descent = _Descent(network.train(), steps, rate, decay)
    for _ in range(steps):
        descent.step(batch_loss())
    network.eval()


def fit(
    workspace: Workspace,
    name: str,
    network: nn.Module,
    batch_loss: Callable[[], Tensor],
    steps: int,
    rate: float = 3e-3,
    decay: float = 0.02,
) -> None:
    steps = max(workspace.scaled(steps), _LEAST_STEPS)
    descent = _Descent(network, steps, rate, decay)
    optimiser, schedule = descent.optimiser, descent.schedule
    checkpoint = workspace.work_file(f"{name}.pt")
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        schedule.load_state_dict(saved["schedule"])
    network.train()
    done, losses = schedule.last_epoch, []
    progress = tqdm(range(done + 1, steps + 1), name, steps, initial=done, mininterval=5)
    for step in progress:
        losses.append(descent.step(batch_loss()))
        if step % _CHECKPOINT_EVERY == 0 or step == steps:
            progress.set_postfix(loss=f"{sum(losses) / len(losses):.4f}", refresh=False)
            losses.clear()
            state = {
                "network": network.state_dict(),
                "optimiser": optimiser.state_dict(),
                "schedule": schedule.state_dict(),
            }
            torch.save(state, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
    network.eval()
