import numpy as np

from pulsegate.recognition.traits.texture import BINS, lbp_histograms

IMAGE = np.random.default_rng(0).random((34, 34))


def test_there_are_58_uniform_patterns_and_one_bin_for_the_rest():
    histograms = lbp_histograms(IMAGE, (2, 2))
    assert histograms.shape == (4, BINS) == (4, 59)
    assert np.allclose(np.linalg.norm(histograms / 255, axis=1), 1, atol=0.01)


def test_any_rising_change_of_tone_leaves_them_the_same():
    assert np.array_equal(lbp_histograms(IMAGE, (2, 2)), lbp_histograms(9 * IMAGE**3, (2, 2)))


def test_a_zone_counts_only_its_own_weighted_pixels():
    ramp, weights = IMAGE.copy(), np.ones_like(IMAGE)
    ramp[:10], weights[9:17] = np.arange(34), 0
    before, after = lbp_histograms(IMAGE, (2, 1)), lbp_histograms(ramp, (2, 1), weights)
    assert np.count_nonzero(after[0] > 1) == 1
    assert np.array_equal(before[1], after[1])
