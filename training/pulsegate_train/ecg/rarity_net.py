"""Cohort normalisation without the cohort: a network that knows how rare each heartbeat is.

It learns how far an embedding lies from its nearest strangers, so that no stranger's embedding
has to be shipped.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pulsegate.recognition.models import Models
from pulsegate.recognition.traits.ecg.matcher import closeness
from pulsegate_train.ecg.beat_views import generated_views, hand_held_views, patient_views
from pulsegate_train.export import export
from pulsegate_train.fitting import descend, tensor
from pulsegate_train.workspace import Workspace

_NEAREST_SHARE = 0.007  # of the cohort
# Less than the whole, as a heart from an unfamiliar sensor looks rarer than it is.
_STRENGTH = 0.8
_BLOCK = 2048
_STEPS, _BATCH, _WIDTH = 3000, 256, 192


class RarityNet(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self._gain = size**0.5
        self.layers = nn.Sequential(
            *(nn.Linear(size, _WIDTH), nn.GELU(), nn.Linear(_WIDTH, _WIDTH), nn.GELU()),
            *(nn.Linear(_WIDTH, 1), nn.Flatten(0)),
        )
        self.limits = nn.Buffer(torch.zeros(2))

    def forward(self, embedding: Tensor) -> Tensor:
        rarity: Tensor = self.layers(self._gain * embedding)
        if self.training:
            return rarity
        # Nothing, however strange, is worth more than the rarest hearts that it has seen.
        return torch.minimum(torch.maximum(rarity, self.limits[0]), self.limits[1])


def train(workspace: Workspace, models: Models, destination: Workspace) -> None:
    """For the embedding in `models`. The graph goes into the folder of `destination`."""
    sources = [patient_views(workspace), hand_held_views(workspace), generated_views(workspace)]
    beats = np.concatenate([views.beats[:, [0, -1]] for views in sources])
    names = np.concatenate([len(sources) * views.person + n for n, views in enumerate(sources)])
    blocks = torch.split(tensor(beats).flatten(0, 1), _BLOCK)
    embeddings = torch.cat([tensor(models["ecg_identity"](block.numpy())) for block in blocks])
    people = torch.from_numpy(names).repeat_interleave(2)
    # Each source is a cohort, with one whole recording of each person. A heart is only as rare as
    # it is in the cohort where it is commonest.
    firsts = 2 * torch.from_numpy(np.unique(names, return_index=True)[1])
    cohorts = [firsts[people[firsts] % len(sources) == n] for n in range(len(sources))]
    nearest = torch.stack([_nearest(embeddings, people, rows) for rows in cohorts]).amax(dim=0)
    scores = tensor(closeness(nearest.numpy()))
    targets = _STRENGTH * (scores.mean() - scores)
    network = RarityNet(embeddings.shape[1])
    network.limits.copy_(torch.quantile(targets, torch.tensor([0.001, 0.99])))

    def batch_loss() -> Tensor:
        chosen = torch.randint(len(targets), (_BATCH,))
        return functional.mse_loss(network(embeddings[chosen]), targets[chosen])

    descend(network, batch_loss, max(workspace.scaled(_STEPS), 20), rate=3e-3, decay=0.1)
    export(destination, "ecg_rarity", network, {"embedding": ("hearts", embeddings.shape[1])})


def _nearest(embeddings: Tensor, people: Tensor, cohort_rows: Tensor) -> Tensor:
    """For each embedding, the mean cosine of its nearest strangers in one cohort."""
    cohort, members = embeddings[cohort_rows], people[cohort_rows]
    count, means = max(round(_NEAREST_SHARE * len(cohort)), 1), []
    for block, owners in zip(
        torch.split(embeddings, _BLOCK), torch.split(people, _BLOCK), strict=True
    ):
        cosines = (block @ cohort.T).masked_fill_(owners[:, None] == members, -1)
        means.append(cosines.topk(count, sorted=False).values.mean(dim=1))
    return torch.cat(means)
