import math

import mpmath
import numpy as np
import pytest

from regretlab_kernels.numerics.elementary import decay
from tests.kernels.harness import mapped

MOST_ULP = 3
RNG = np.random.default_rng(0)
POSITIVE = np.concatenate([np.exp(RNG.uniform(-744, 709, 1500)), RNG.uniform(0.5, 2, 1500)])
SMALL = RNG.choice([-1, 1], 1500) * np.exp(RNG.uniform(-60, 0, 1500))
WIDE = RNG.uniform(-745, 709.7, 1500)
SPECIAL = np.array([0.0, -0.0, 1, -1, -2, np.inf, -np.inf, np.nan, 5e-324, 1e308, -1e308, 710])
FUNCTIONS = {
    "log": (lambda x, _: math.log(x), [*POSITIVE, *(1 + SMALL)]),
    "log1p": (lambda x, _: math.log1p(x), [*POSITIVE, *SMALL]),
    "exp": (lambda x, _: math.exp(x), [*WIDE, *SMALL, *RNG.uniform(-2, 2, 1500)]),
    "expm1": (lambda x, _: math.expm1(x), [*WIDE, *SMALL, *RNG.uniform(-2, 2, 1500)]),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_error_is_within_a_few_ulp(name):
    function, inputs = FUNCTIONS[name]
    with mpmath.workprec(120):
        exact = np.array([float(getattr(mpmath, name)(mpmath.mpf(x))) for x in inputs])
    ulp = np.abs(mapped(function)(inputs) - exact) / np.spacing(np.abs(exact))
    assert ulp.max() <= MOST_ULP


@pytest.mark.parametrize("name", FUNCTIONS)
def test_special_values_are_numpys(name):
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(SPECIAL)
    np.testing.assert_allclose(mapped(FUNCTIONS[name][0])(SPECIAL), expected, rtol=1e-15)


def test_powers_are_numpys():
    bases = [0.0, 0.3, 1, 7.5, 1e15, np.inf, -0.3, -1, -4]
    x, y = (grid.ravel() for grid in np.meshgrid(bases, [0, 1, 2, 3, -1, -2, 0.5, -0.25, 1 / 3]))
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(mapped(lambda x, y: x**y)(x, y), x**y, rtol=1e-13)


def test_decay_errs_by_little_more_than_the_rounding_of_its_argument():
    amounts = np.array([0, *np.exp(RNG.uniform(-40, math.log(590), 3000))])
    found, exact = mapped(lambda x, y: decay(x, y))(1.0, amounts), np.exp(-amounts)
    assert found[0] == 1
    assert (np.abs(found / exact - 1) <= 2.0**-52 * (4 + amounts)).all()
