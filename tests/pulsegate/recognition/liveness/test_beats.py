import numpy as np
import pytest

from pulsegate.recognition.liveness.beats import beat_times
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate.sim.hearts import Heart, flat_line, mains_hum


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("seconds", [1.2, 8, 60])
@pytest.mark.parametrize("hertz", [50, 60])
def test_hum_has_no_beats(models, rng, seconds, hertz):
    assert beat_times(models, mains_hum(rng, seconds, 250, hertz)).tolist() == []


def test_a_converters_noise_has_no_beats(models, rng):
    assert beat_times(models, flat_line(rng, 30)).tolist() == []


@pytest.mark.parametrize("samples", [[], [1.0], [np.nan] * 2000, [3.0] * 2000])
def test_no_signal_has_no_beats(models, samples):
    assert beat_times(models, Recording(np.array(samples), 250)).tolist() == []


def test_a_heart_keeps_its_beats_under_hum_and_gains_none_once_it_lets_go(models, rng):
    heart = Heart.random(rng).record(rng, 12)
    samples = np.pad(heart.samples, (0, 12 * 250)) + 3 * mains_hum(rng, 24).samples
    found, expected = beat_times(models, Recording(samples, 250)), beat_times(models, heart)
    assert len(expected) > 10
    np.testing.assert_allclose(found[found > 0.3], expected[expected > 0.3], atol=0.02)
