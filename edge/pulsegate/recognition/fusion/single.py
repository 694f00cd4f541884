"""One trait, by the owner's choice: a copy of the finger, with any live pulse, opens the door."""

from pulsegate.arrays import Array
from pulsegate.recognition.fusion.fuser import Fuser
from pulsegate.recognition.traits.fingerprint.dense import DenseFingerprint


class FingerprintAlone(Fuser):
    name = "fingerprint"
    matchers = (DenseFingerprint,)

    def _fused_score(self, evidence: Array) -> Array:
        return evidence[:, 0]
