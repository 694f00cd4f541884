"""What one attempt has heard of a heart: the gate's verdict, and the probes of its identity."""

from pulsegate.recognition.liveness.gate import MAX_SECONDS, Gate, Verdict
from pulsegate.recognition.pipeline import Pipeline, Probe
from pulsegate.recognition.traits.catalogue import HEART
from pulsegate.recognition.traits.ecg.signal import Recording


class Heartbeat:
    def __init__(self, pipeline: Pipeline, recording: Recording | None = None) -> None:
        self._pipeline, self._gate = pipeline, Gate(pipeline.models)
        self._probe: Probe | None = None
        self.recording: Recording | None = None
        self.verdict = Verdict(False, "no ECG", 0)
        if recording:
            self.hear(recording)

    def hear(self, recording: Recording) -> None:
        """Takes the recording so far, of which only the seconds that a door waits are used."""
        self.recording, self._probe = recording.between(0, MAX_SECONDS), None
        self.verdict = self._gate.judge(self.recording)

    @property
    def progress(self) -> object:
        """It changes whenever more has been heard that could change a match."""
        return self.verdict.live

    def probe(self) -> Probe | None:
        """Of all that has been heard, if the mode identifies by the heart."""
        if self.recording and not self._probe and HEART in self._pipeline.traits:
            self._probe = self._pipeline.probe(HEART, self.recording)
        return self._probe
