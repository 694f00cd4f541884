import numpy as np
import pytest

from pulsegate.recognition.liveness.gate import Gate
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate.sim.hearts import Heart, flat_line, mains_hum
from pulsegate_train.ecg import corpus
from pulsegate_train.ecg.non_hearts import non_hearts


def heartbeat(seed, seconds=8):
    rng = np.random.default_rng(seed)
    return Heart.random(rng).record(rng, seconds)


@pytest.mark.parametrize("seed", range(5))
def test_a_heart_passes_under_hum_drift_clipping_and_swapped_leads(models, seed):
    hum = mains_hum(np.random.default_rng(seed), 8).samples
    spoilt = np.clip(-heartbeat(seed).samples + 0.3 * hum + np.linspace(0, 0.5, 2000), -0.7, 1)
    assert Gate(models).judge(Recording(spoilt, 250)).live


def test_a_growing_recording_gets_the_verdict_of_the_whole(models):
    recording, gate = heartbeat(0), Gate(models)
    verdicts = [gate.judge(recording.between(0, seconds)) for seconds in np.arange(0, 8.1, 0.5)]
    assert verdicts[-1] == Gate(models).judge(recording)
    assert [v.live for v in verdicts] == [s >= verdicts[-1].seconds for s in np.arange(0, 8.1, 0.5)]


@pytest.mark.parametrize(("late", "live"), [(3, True), (7, False), (9, False)])
def test_only_the_first_eight_seconds_count(models, late, live):
    samples = np.r_[np.full(250 * late, np.nan), heartbeat(1).samples]
    assert Gate(models).judge(Recording(samples, 250)).live == live


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: flat_line(rng, 8).samples,
        lambda rng: mains_hum(rng, 8).samples,
        lambda rng: np.zeros(2000),
        lambda rng: np.resize(heartbeat(rng.integers(99)).samples[:210], 2000),
    ],
    ids=["flat", "hum", "constant", "looped"],
)
def test_dead_signals_fail(models, make):
    rng = np.random.default_rng(0)
    assert not any(Gate(models).judge(Recording(make(rng), 250)).live for _ in range(20))


@pytest.mark.data
def test_real_hearts_pass_and_no_kind_of_non_heart_does(models, workspace):
    people = [Gate(models).judge(s.recording).live for s in corpus.sittings(workspace.data, "test")]
    assert np.mean(people) >= 0.995
    rng = np.random.default_rng(0)
    makers = non_hearts(corpus.noises(workspace.data, "test"), corpus.paced(workspace.data, "test"))
    passed = {
        kind: sum(Gate(models).judge(make(rng)).live for _ in range(100))
        for kind, make in makers.items()
    }
    assert max(passed.values()) <= 1, passed
