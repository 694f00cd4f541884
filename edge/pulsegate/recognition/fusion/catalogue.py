"""Each mode's fuser, by the mode's name."""

from pulsegate.recognition.fusion.border import BorderFusion
from pulsegate.recognition.fusion.fuser import Fuser
from pulsegate.recognition.fusion.parallel import ParallelFusion
from pulsegate.recognition.fusion.sequential import SequentialFusion
from pulsegate.recognition.fusion.single import FingerprintAlone

FUSERS: dict[str, type[Fuser]] = {
    kind.name: kind for kind in (SequentialFusion, ParallelFusion, BorderFusion, FingerprintAlone)
}
