"""The methods of `rng`, which are named as in NumPy. A parameter outside its range is an error.

Code that plays many runs at once gets one draw for each run. Code that plays one run gets Numba's
Generator, whose methods also take arrays and a `size`.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload_method

from regretlab_kernels.jit import Number, any_lane, float_of, jitable, where, word
from regretlab_kernels.jit.access import ColumnType
from regretlab_kernels.jit.compiling import INLINED
from regretlab_kernels.jit.internals import cgutils
from regretlab_kernels.jit.objects import add_method
from regretlab_kernels.parameters import argument_names
from regretlab_kernels.random import continuous, discrete, flips
from regretlab_kernels.random.normal import normal
from regretlab_kernels.random.streams import Stream, below, uniform
from regretlab_kernels.user_code.adapters import GeneratorType, unchecked

_MOST_FLIPS_AS_BITS = 1024
_NO_BITS = word(0)
_SEVERAL = types.Array, types.Sequence, types.BaseTuple

# Each distribution's parameters, their conditions, and its draw for many runs at once.
_DISTRIBUTIONS = {
    "beta": ("a, b", "a > 0, b > 0, a + b < inf", "_beta(rng, a, b)"),
    "binomial": (
        "n, p",
        "n >= 0, n <= 2**50, floor(n) == n, p >= 0, p <= 1",
        "_binomial(rng, n, p)",
    ),
    "chisquare": ("df", "df > 0, df < inf", "2 * _gamma(rng, df / 2)"),
    "exponential": ("scale=1.0", "scale >= 0", "scale * continuous.exponential(rng)"),
    "gamma": (
        "shape, scale=1.0",
        "shape >= 0, shape < inf, scale >= 0",
        "scale * _gamma(rng, shape)",
    ),
    "geometric": ("p", "p > 0, p <= 1", None),
    "laplace": ("loc=0.0, scale=1.0", "scale >= 0", None),
    "lognormal": ("mean=0.0, sigma=1.0", "sigma >= 0", "math.exp(mean + sigma * normal(rng))"),
    "normal": ("loc=0.0, scale=1.0", "scale >= 0", "loc + scale * normal(rng)"),
    "poisson": ("lam=1.0", "lam >= 0", None),
    "standard_gamma": ("shape", "shape >= 0, shape < inf", "_gamma(rng, shape)"),
    "standard_t": (
        "df",
        "df > 0, df < inf",
        "normal(rng) * math.sqrt(df / 2 / _gamma(rng, df / 2))",
    ),
    "uniform": ("low=0.0, high=1.0", "low <= high", "low + (high - low) * uniform(rng)"),
}
_METHODS = """
@jitable
def check({names}):
    if any_lane(~({condition})):
        raise ValueError("rng.{name} needs {conditions}")

def many_runs(rng, {head}):
    check({names})
    return {draw}

def numbers(rng, {head}, size=None):
    check({names})
    return unchecked(rng).{name}({names}, size)

def arrays(rng, {head}, size=None):
    drawn = np.empty(size, np.{kind})
    all_values = {broadcast},
    for i in np.ndindex(drawn.shape):
        drawn[i] = rng.{name}({items})
    return drawn

def arrays_without_size(rng, {head}, size=None):
    return rng.{name}({names}, np.broadcast_arrays({arrays})[0].shape)

def one_run(rng, {head}, size=None):
    if not any(isinstance(kind, _SEVERAL) for kind in ({names},)):
        return numbers
    return arrays_without_size if cgutils.is_nonelike(size) else arrays
"""
_VECTORS = """
def stacked({names}, size=None):
    first, shape = draw({names}), np.empty(size, np.bool_).shape
    drawn = np.empty(shape + first.shape, first.dtype)
    for place, row in enumerate(drawn.reshape(-1, len(first))):
        row[:] = draw({names}) if place else first
    return drawn

def method({names}, size=None):
    return (lambda {names}, size=None: draw({names})) if cgutils.is_nonelike(size) else stacked
"""


def _add_methods(name: str, head: str, conditions: str, draw: str | None) -> None:
    names = [parameter.partition("=")[0] for parameter in head.split(", ")]
    arrays = [f"np.asarray({each}, np.float64)" for each in names]
    source = _METHODS.format(
        name=name,
        head=head,
        draw=draw,
        conditions=conditions,
        condition=" & ".join(f"({each})" for each in conditions.split(", ")),
        kind="int64" if name in ("binomial", "geometric", "poisson") else "float64",
        names=", ".join(names),
        arrays=", ".join(arrays),
        broadcast=", ".join(f"np.broadcast_to({each}, drawn.shape)" for each in arrays),
        items=", ".join(f"all_values[{place}][i]" for place in range(len(names))),
    )
    known: dict[str, Any] = globals() | {"inf": math.inf, "floor": np.floor}
    exec(source, known)
    overload_method(GeneratorType, name, jit_options=INLINED)(known["one_run"])
    if draw:
        add_method(ColumnType, name, known["many_runs"])


@jitable
def _gamma(rng: Stream, shape: Number) -> Number:
    return where(shape > 0, continuous.gamma(rng, where(shape > 0, shape, 1.0)), 0.0)


@jitable
def _beta(rng: Stream, a: Number, b: Number) -> Number:
    return continuous.beta(rng, continuous.gamma_shape(a * 1.0), continuous.gamma_shape(b * 1.0))


@jitable
def _binomial(rng: Stream, n: Number, p: Number) -> Number:
    zeros = float_of(rng[0] & _NO_BITS)  # These give a plain number a value for each run.
    trials, chance = zeros + n, zeros + p
    few_flips = (chance == 0.5) & (trials <= _MOST_FLIPS_AS_BITS)
    draw = flips.fair_binomial(rng, trials, few_flips)
    if any_lane(~few_flips):
        draw = where(few_flips, draw, discrete.binomial(rng, trials, chance, ~few_flips))
    return draw


def _integers(rng: Stream, low: Number, high: Any = None) -> Number:
    start, count = (0, low) if high is None else (low, high - low)
    if any_lane(~(count >= 1)):
        raise ValueError("rng.integers needs low < high")
    return start + below(rng, count)


for _name, _terms in _DISTRIBUTIONS.items():
    _add_methods(_name, *_terms)
add_method(ColumnType, "integers", _integers)
add_method(ColumnType, "random", lambda rng: uniform(rng))
add_method(ColumnType, "standard_exponential", lambda rng: continuous.exponential(rng))
add_method(ColumnType, "standard_normal", lambda rng: normal(rng))


@overload_method(GeneratorType, "choice", jit_options=INLINED, strict=False)
def _choice(rng: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
    if isinstance(a, types.Array):
        return lambda rng, a, size=None, replace=True, p=None: a[
            rng.choice(len(a), size, replace, p)
        ]
    if not cgutils.is_nonelike(size):
        return _several_choices
    if cgutils.is_nonelike(p):
        return lambda rng, a, size=None, replace=True, p=None: rng.integers(0, a)

    def weighted(rng: Any, a: int, size: Any = None, replace: Any = True, p: Any = None) -> int:
        total = p.sum()
        if len(p) != a or not (abs(total - 1) < 1e-6 and p.min() >= 0):
            raise ValueError("rng.choice needs one probability for each choice, and a sum of 1")
        point, passed = rng.random() * total, 0.0
        for k in range(a):
            passed += p[k]
            if point < passed:
                return k
        return p.argmax()

    return weighted if isinstance(p, types.Array) else None


def _several_choices(rng: Any, a: int, size: Any = None, replace: Any = True, p: Any = None) -> Any:
    chosen = np.empty(size, np.int64)
    places = chosen.ravel()
    if replace:
        for place in range(len(places)):
            places[place] = rng.choice(a, None, True, p)
        return chosen
    weights = np.ones(a)
    if p is not None:
        weights[:] = p
    if np.count_nonzero(weights) < len(places):
        raise ValueError("rng.choice without replacement needs as many choices as its size")
    # Exponential clocks with these rates ring in the order of successive draws.
    places[:] = np.argsort(rng.standard_exponential(a) / weights)[: len(places)]
    return chosen


def _numpys_integers(
    rng: Any, low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64, endpoint: Any = 0
) -> Any:
    """Numba's own method needs both ends."""
    start, stop = (0, int(low)) if high is None else (int(low), int(high))
    return unchecked(rng).integers(start, stop, size, dtype, bool(endpoint))


add_method(GeneratorType, "integers", _numpys_integers)


def _of_vectors(draw: Any) -> None:
    """Make a method of a function that draws one vector. With a `size`, it stacks so many."""
    names = ", ".join(argument_names(draw))
    exec(_VECTORS.format(names=names), known := globals() | {"draw": jitable(draw)})
    overload_method(GeneratorType, draw.__name__, jit_options=INLINED)(known["method"])


@_of_vectors
def dirichlet(rng: Any, alpha: Any) -> np.ndarray:
    shapes = np.asarray(alpha, np.float64)
    if not (len(shapes) and shapes.min() > 0):
        raise ValueError("rng.dirichlet needs every alpha > 0")
    draws, plain = np.empty(len(shapes)), unchecked(rng)
    if shapes.min() >= 1:
        for k in range(len(shapes)):
            draws[k] = plain.standard_gamma(shapes[k])
    else:  # Such Gamma draws can all underflow, so they are made as logarithms.
        for k in range(len(shapes)):
            larger = np.log(plain.standard_gamma(shapes[k] + 1))
            draws[k] = larger - plain.standard_exponential() / shapes[k]
        draws = np.exp(draws - draws.max())
    return draws / draws.sum()


@_of_vectors
def multinomial(rng: Any, n: int, pvals: Any) -> np.ndarray:
    chances = np.asarray(pvals, np.float64)
    if not (chances.min() >= 0 and abs(chances.sum() - 1) < 1e-6):
        raise ValueError("rng.multinomial needs probabilities with a sum of 1")
    counts = np.zeros(len(chances), np.int64)
    for k in np.flatnonzero(chances):
        counts[k] = rng.binomial(n - counts.sum(), chances[k] / chances[k:].sum())
    return counts


@_of_vectors
def multivariate_normal(rng: Any, mean: Any, cov: np.ndarray) -> np.ndarray:
    variances, axes = np.linalg.eigh(np.asarray(cov, np.float64))
    error = max(-variances.min(), np.abs(cov - cov.T).max())
    if len(mean) != len(cov) or not error <= 1e-8 * variances.max():
        raise ValueError("rng.multivariate_normal needs a covariance matrix that fits the mean")
    along_axes = np.sqrt(np.maximum(variances, 0.0)) * rng.standard_normal(len(mean))
    return np.asarray(mean, np.float64) + axes @ along_axes
