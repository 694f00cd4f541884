"""Every mode, by name."""

from pulsegate.fusion.mode import Mode
from pulsegate.fusion.sequential import SequentialFusion

MODES: dict[str, type[Mode]] = {kind.name: kind for kind in (SequentialFusion,)}
