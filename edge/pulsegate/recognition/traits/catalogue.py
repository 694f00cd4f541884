"""Every trait, by name. Each folder here is one."""

import importlib
import pkgutil

from pulsegate.recognition import traits
from pulsegate.recognition.traits.trait import Trait

_DECLARED: list[Trait] = [
    importlib.import_module(module.name).TRAIT
    for module in pkgutil.iter_modules(traits.__path__, f"{traits.__name__}.")
    if module.ispkg
]
TRAITS = {trait.name: trait for trait in sorted(_DECLARED, key=lambda trait: trait.sensor.value)}
