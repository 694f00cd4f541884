import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import find_peaks

from pulsegate.errors import PoorSampleError
from pulsegate.recognition.traits.ecg import qrs
from pulsegate.recognition.traits.ecg.matcher import Ecg
from pulsegate.recognition.traits.ecg.qrs import find_beats
from pulsegate.recognition.traits.ecg.signal import RATE, Recording, clean, resample
from pulsegate.sim.hearts import Heart
from pulsegate_train.ecg import corpus


@pytest.fixture(scope="module")
def recording():
    rng = np.random.default_rng(0)
    return Heart.random(rng).record(rng, 10, 1000)


@pytest.mark.parametrize("rate", [125, 128, 192.3, 360, 500, 4000])
@pytest.mark.parametrize(
    ("gain", "offset"), [(1e-3, 0), (-341, 512)], ids=["volts", "inverted counts"]
)
def test_rate_unit_and_polarity_change_nothing(models, recording, rate, gain, offset):
    other = Recording(resample(recording.samples, 1000, rate) * gain + offset, rate)
    np.testing.assert_allclose(
        *(find_beats(models, clean(each)) for each in (recording, other)), atol=1
    )
    first, second = (Ecg(models).extract(each).parts["embedding"] for each in (recording, other))
    assert first @ second > 0.98


def test_beats_of_a_long_recording_stay_in_place(models):
    rng = np.random.default_rng(1)
    recording = Heart.random(rng).record(rng, 300)
    beats = find_beats(models, clean(recording))
    assert np.abs(np.diff(beats) / np.median(np.diff(beats)) - 1).max() < 0.2
    assert recording.samples[beats[1:-1]].min() > 0.6 * recording.samples.max()


@pytest.mark.parametrize("samples", [[], [1.0], [np.nan] * 2000, [3.0] * 2000, [0, np.inf] * 1000])
def test_no_signal_is_refused_with_a_hint(models, samples):
    with pytest.raises(PoorSampleError, match="electrodes"):
        Ecg(models).extract(Recording(np.array(samples), 250))


@pytest.mark.data
def test_annotated_beats_are_found(models, workspace):
    missed = false = total = 0
    for record in corpus.arrhythmia(workspace.data, "test"):
        found = find_beats(models, clean(record.recording)) / RATE
        gaps = np.abs(found[:, None] - record.beats)
        missed += np.sum(gaps.min(axis=0) > 0.15)
        false += np.sum(gaps.min(axis=1) > 0.15)
        total += len(found) + len(record.beats)
    assert 1 - (missed + false) / total > 0.9977


@given(st.lists(st.sampled_from([0.1, 0.5, 1.0]) | st.floats(0, 1), max_size=60))
def test_the_peaks_are_those_that_scipy_finds(chances):
    chance = np.array([0, *chances, 0])
    expected = find_peaks(chance, height=qrs._MIN_CHANCE, distance=qrs._REFRACTORY)[0]
    assert qrs._peaks(chance).tolist() == expected.tolist()
