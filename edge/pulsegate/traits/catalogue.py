"""Every trait, by name."""

from typing import Any

from pulsegate.models import Models
from pulsegate.traits.base import Trait
from pulsegate.traits.ecg import Ecg
from pulsegate.traits.face import Face
from pulsegate.traits.fingerprint import Fingerprint
from pulsegate.traits.iris import Iris
from pulsegate.traits.sclera import Sclera


def all_traits(models: Models) -> dict[str, Trait[Any]]:
    kinds: list[type[Trait[Any]]] = [Fingerprint, Sclera, Ecg, Face, Iris]
    return {kind.name: kind(models) for kind in kinds}
