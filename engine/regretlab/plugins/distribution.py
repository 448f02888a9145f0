"""A user's reward distribution as an instance kind."""

import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from regretlab.catalogue.stochastic_instances import Stochastic, family_model
from regretlab.plugins.compiling import Compiler
from regretlab.plugins.entry import UserEntry, as_users_code, find_plugin, refuse_reserved_names
from regretlab.plugins.plugin import Plugin
from regretlab_kernels.family import RewardFamily
from regretlab_kernels.jit import WIDTH, cached_kernel, word
from regretlab_kernels.random.streams import STATE_WORDS
from regretlab_kernels.user_code.distribution import ANY_REWARD, sampling_kernel, user_family

_DRAWS, _FEWEST_DRAWS, _ALL_DRAWS = 2**18, 2**10, 2**23  # for one mean, and for all together
_STANDARD_ERRORS = 5
_ENDS = [0.999, 0.001]  # quantiles of random means


def distribution_class(given: Any, folder: Path) -> type[Stochastic]:
    """The instance kind for "FILE.py:NAME" or a function."""
    return UserArms.model_for(find_plugin(given, folder, "reward_distribution"))


class _Sample(NamedTuple):
    mean: float
    error: float  # the standard error of the mean
    lowest: float
    highest: float
    size: int


class UserArms(UserEntry, Stochastic):
    @classmethod
    def model_for(cls, plugin: Plugin) -> type["UserArms"]:
        refuse_reserved_names(plugin, cls)
        compiler = Compiler(plugin)
        formula = compiler.formula()
        alone = {"one_run_at_a_time": formula.one_run_at_a_time}
        family = user_family(plugin.name, formula.adapted({}), formula.parameters, **alone)
        model = family_model(family, cls)
        model._compiler = compiler
        return as_users_code(model, compiler, cls.model_for)

    @property
    def kernel(self) -> str:
        return self.environment.__name__

    @property
    def family(self) -> RewardFamily:
        """Its range is taken from the samples. The kernel checks it wherever a policy needs it."""
        family, samples = super().family, self._samples(self._means_to_check(10**15)).values()
        family.lowest = min(sample.lowest for sample in samples)
        family.highest = max(sample.highest for sample in samples)
        return family

    @property
    def scale(self) -> float:
        samples = self._samples(self.typical_means(10**15)).values()
        return max(sample.error * math.sqrt(sample.size) for sample in samples) or 1.0

    def refusal(self, horizons: Sequence[int]) -> str | None:
        means = [
            mean
            for horizon in (horizons[0], horizons[-1])
            for mean in self._means_to_check(horizon)
        ]
        samples = self._samples(means)
        # A reward that is too rare to have been drawn may be as large as any that was.
        spread = max(sample.highest - sample.lowest for sample in samples.values()) or 1.0
        for mean, first in samples.items():
            # A second and larger sample decides, so that neither chance nor skew refuses a sweep.
            if _differs(first, mean, spread) and _differs(
                second := self._sample(mean, 16 * first.size), mean, spread
            ):
                return (
                    f"asked for a mean of {mean:.6g}, {self.kind} gives {second.mean:.6g} ± "
                    f"{second.error:.2g} over {second.size:,} draws. Regret rests on the stated "
                    "means, so mend the function; clipping is the usual cause"
                )
        return super().refusal(horizons)

    def _means_to_check(self, horizon: int) -> list[float]:
        """Clipping shows near the ends of random means, which the typical ones do not reach."""
        return [
            *self.typical_means(horizon),
            *(self.random.quantiles(_ENDS) if self.random else ()),
        ]

    def _samples(self, means: Sequence[float]) -> dict[float, _Sample]:
        distinct = dict.fromkeys(means)
        size = min(max(_ALL_DRAWS // len(distinct), _FEWEST_DRAWS), _DRAWS)
        return {mean: self._sample(mean, size) for mean in distinct}

    def _sample(self, mean: float, size: int) -> _Sample:
        given = {name: getattr(self, name) for name in self.family_parameters}
        values = self.family_class.values(given, needed_range=ANY_REWARD)
        with self.explaining_faults():
            family: Any = self.family_class
            return _draw(family, self._compiler.key, values, float(mean), size)


def _differs(sample: _Sample, mean: float, spread: float) -> bool:
    allowed = _STANDARD_ERRORS * sample.error + 20 * spread / sample.size + 1e-12 * abs(mean)
    return abs(sample.mean - mean) > allowed


@lru_cache(maxsize=2**18)
def _draw(family: Any, key: str, values: tuple[Any, ...], mean: float, size: int) -> _Sample:
    width = 1 if family.one_run_at_a_time else WIDTH
    rewards, state = np.zeros(size // WIDTH * WIDTH), np.zeros(STATE_WORDS * width, np.uint64)
    seed = tuple(word(size + place) for place in range(STATE_WORDS))
    _kernel(family, key, width)(rewards, mean, values, state, seed)
    error = rewards.std() / math.sqrt(len(rewards))
    return _Sample(rewards.mean(), error, rewards.min(), rewards.max(), len(rewards))


@lru_cache(maxsize=64)
def _kernel(family: Any, key: str, width: int) -> Any:
    return cached_kernel(sampling_kernel(family, width), f"samples of {key}", [family])
