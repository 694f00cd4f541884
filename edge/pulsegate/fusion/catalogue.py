"""Every mode, by name."""

from pulsegate.fusion.border import BorderFusion
from pulsegate.fusion.mode import Mode
from pulsegate.fusion.parallel import ParallelFusion
from pulsegate.fusion.sequential import SequentialFusion
from pulsegate.fusion.single import FingerprintAlone

MODES: dict[str, type[Mode]] = {
    kind.name: kind for kind in (SequentialFusion, ParallelFusion, BorderFusion, FingerprintAlone)
}
