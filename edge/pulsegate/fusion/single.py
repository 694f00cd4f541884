"""One trait, by the owner's choice: a copy of the finger, with any live pulse, opens the door."""

from pulsegate.arrays import Array
from pulsegate.fusion.mode import Mode
from pulsegate.traits.fingerprint.dense import DenseFingerprint


class FingerprintAlone(Mode):
    name = "fingerprint"
    matchers = (DenseFingerprint,)

    def _merit(self, evidence: Array) -> Array:
        return evidence[:, 0]
