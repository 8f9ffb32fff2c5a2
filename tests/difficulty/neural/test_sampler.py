import numpy as np
import pytest

from markbook.difficulty.neural.stan import aligned_batch, density, draw_near
from markbook.difficulty.settings import NetworkSettings


def test_the_density_of_a_worked_example_is_never_negative_and_sums_to_one():
    labels, grid = np.array([0.4, 0.45, 0.9]), np.linspace(0, 1.2, 2401)
    assert density(labels, np.array([0.4]), 0.1) == pytest.approx([3 / (4 * 0.1 * 3) * (1 + 0.75 + 0)])
    assert density(labels, grid, 0.1).min() == 0
    assert np.trapezoid(density(labels, grid, 0.1), grid) == pytest.approx(1, abs=1e-3)


def test_the_window_is_w_over_the_density():
    labels = np.linspace(0, 1, 1001)  # The density is 1.
    drawn = labels[draw_near(labels, np.full(2000, 0.5), 0.07, 0.02, np.random.default_rng(0))]
    assert (drawn.min(), drawn.max()) == pytest.approx((0.48, 0.52), abs=0.002)


def test_the_default_window_aligns_two_shifted_courses():
    random, settings = np.random.default_rng(0), NetworkSettings()
    source, target = random.beta(2, 3, 2000), random.beta(6, 3, 2000)
    batches = [
        aligned_batch(source, target, 32, settings.bandwidth, settings.window, random) for _ in range(30)
    ]
    assert target.mean() - source.mean() > 0.25
    assert np.mean([abs(target[t].mean() - source[s].mean()) for s, t in batches]) < 0.02


def test_an_empty_window_takes_one_of_the_nearest():
    labels = np.array([0, 0.25, 0.25, 0.5])
    assert set(draw_near(labels, np.full(50, 0.35), 0.07, 0.008, np.random.default_rng(0))) == {1, 2}


def test_ranges_that_do_not_meet_give_no_batch():
    assert (
        aligned_batch(np.array([0, 0.2]), np.array([0.5, 1]), 4, 0.07, 0.008, np.random.default_rng()) is None
    )
