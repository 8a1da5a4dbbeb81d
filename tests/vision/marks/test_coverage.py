import numpy as np
import pytest

from linesvc.vision.marks.coverage import INK, RUBBER, THIN_INK, TRACES, classify, kmeans


def test_kmeans_on_running_sums_is_kmeans_on_the_pixels():
    rng = np.random.default_rng(0)
    for _ in range(20):
        shares = rng.normal(rng.choice([0, 0.4, 0.7, 1], 900), 0.05).clip(0, 1).astype("f4")
        counts, centers = rng.random(900, np.float32), np.array([0, 0.4, 0.8, 1])
        for _ in range(50):
            nearest = abs(shares[:, None] - centers).argmin(axis=1)
            centers[1:] = [np.average(shares, weights=counts * (nearest == k)) for k in (1, 2, 3)]
        assert kmeans(shares, counts) == pytest.approx(centers, abs=0.005)


def test_the_clusters_weigh_the_pixels_by_the_ink_that_is_left():
    shares = np.repeat(np.float32([0.03, 0.38, 0.76, 0.95]), (10, 10, 20, 60))
    kinds, weights = classify(shares, np.ones_like(shares))
    assert kinds[[0, 10, 20, 40]].tolist() == [RUBBER, TRACES, THIN_INK, INK]
    assert weights[[0, 10, 20, 40]] == pytest.approx([0, 0.4, 0.8, 1], abs=0.01)


def test_grain_is_no_loss():
    shares = np.random.default_rng(0).normal(0.96, 0.02, 400).astype(np.float32)
    assert classify(shares, np.ones_like(shares))[1].min() == 1
