import math

import mpmath
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from regretlab_kernels.numerics.divergence import kl_above, kl_upper, margin_of_root
from regretlab_kernels.numerics.interval import SLACK
from regretlab_kernels.numerics.stirling import log_logit_density
from tests.kernels.harness import compile_now, mapped

SMALL = st.floats(-35, 0).map(math.exp)
MEANS = st.floats(1e-15, 1) | SMALL | SMALL.map(lambda x: 1 - x) | st.just(0.0)
BUDGETS = st.floats(-45, 5).map(math.exp) | st.just(0.0)
on_lanes = mapped(lambda mean, budget: kl_upper(mean, budget))
density = compile_now(lambda a, b, x: log_logit_density(a, b, x))


@pytest.fixture(autouse=True, scope="module")
def precise():
    with mpmath.workprec(200):
        yield


def kl(p, q):
    p, q = mpmath.mpf(p), mpmath.mpf(q)
    if q >= 1 > p:
        return mpmath.inf
    return sum(x * mpmath.log(x / y) for x, y in ((p, q), (1 - p, 1 - q)) if x)


@given(MEANS, BUDGETS)
@example(1 - 1e-9, 3e-9)
@example(1e-15, 35.0)
@example(18 / 19, math.log(1e12) / 19)
def test_kl_upper_is_the_root_to_within_half_the_intervals_margin(mean, budget):
    for q in (kl_upper(mean, budget), on_lanes(mean, budget)[0]):
        assert (q == 1) == (mean == 1)
        if mean < 1:
            error = mpmath.mpf(margin_of_root(q)) / 2
            assert kl(mean, max(mean, q - error)) <= budget <= kl(mean, q + error)


@pytest.mark.parametrize("given", [(-0.1, 1), (1.1, 1), (0.5, -1), (math.nan, 1), (0.5, math.nan)])
def test_kl_upper_is_nan_outside_its_domain(given):
    assert math.isnan(kl_upper(*given))


@given(MEANS, MEANS)
@example(0.5, 0.5 + 1e-9)
@example(0.3, 1 - 1e-15)
def test_kl_above_errs_by_less_than_the_intervals_allow(p, q):
    exact = float(kl(p, q)) if q > p else 0
    assert kl_above(p, q) == pytest.approx(exact, rel=SLACK / 2, abs=SLACK / 2 * abs(q - p))


@given(st.floats(-3, 15), st.floats(-3, 15), st.floats(-5, 5))
def test_the_beta_density_keeps_its_digits_at_any_count(log_a, log_b, deviations):
    a, b = 10**log_a, 10**log_b
    logit = math.log(a / b) + deviations * min(math.sqrt(1 / a + 1 / b), 1)
    x = min(1 / (1 + math.exp(-logit)), 1 - 2**-53)
    a_, b_ = mpmath.mpf(a), mpmath.mpf(b)
    norm = mpmath.loggamma(a_ + b_) - mpmath.loggamma(a_) - mpmath.loggamma(b_)
    exact = norm + a_ * mpmath.log(x) + b_ * mpmath.log1p(-x)
    assert density(a, b, x) == pytest.approx(float(exact), abs=1e-7)
