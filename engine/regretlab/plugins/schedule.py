"""A user's function as the `schedule` of a stochastic instance."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import numpy as np
from pydantic import create_model

from regretlab.catalogue.changing import OwnMeans
from regretlab.catalogue.entries import fields_of
from regretlab.catalogue.stochastic_instances import Stochastic
from regretlab.errors import RegretlabError
from regretlab.plugins.compiling import Compiler
from regretlab_kernels.environments.changing import InvalidMean
from regretlab_kernels.jit import cached_kernel
from regretlab_kernels.parameters import ArmCount
from regretlab_kernels.user_code.schedule import UserSchedule

_MEANS_TRIED = 10**5  # before the run. The kernel checks every mean that it plays.


class Scheduled(OwnMeans):
    option = "schedule"
    takes_arms = True

    schedule_compiler: ClassVar[Compiler]
    user_schedule: ClassVar[UserSchedule]

    schedule: str  # the function's name
    arms: ArmCount = 2

    @property
    def tuned(self) -> bool:
        return "horizon" in self.schedule_compiler.plugin.wanted

    @property
    def environment(self) -> Any:
        return self.environment_class

    def environment_values(self, horizon: int) -> dict[str, Any]:
        least, greatest = self.mean_range
        values = {"horizon": horizon, "given": self._given()}
        return values | {"least_mean": least, "greatest_mean": greatest}

    @cached_property
    def fixed(self) -> Stochastic:
        first = self._tabulated(np.zeros(1, np.int64), horizon=1000)[0]
        return self.with_means(np.clip(np.nan_to_num(first), *self.mean_range))

    def refusal(self, horizons: Sequence[int]) -> str | None:
        least, greatest = self.mean_range
        for horizon in dict.fromkeys((horizons[0], horizons[-1])):
            count = min(horizon, max(_MEANS_TRIED // self.size, 2))
            rounds = np.linspace(0, horizon - 1, count).round().astype(np.int64)
            try:
                means = self._tabulated(rounds, horizon)
            except RegretlabError as error:
                return str(error)
            for row, arm in np.argwhere(~((means >= least) & (means <= greatest)))[:1]:
                return str(self._outside(means[row, arm], rounds[row], arm))
        return super().refusal(horizons)

    @contextmanager
    def explaining_faults(self) -> Iterator[None]:
        with super().explaining_faults():
            try:
                yield
            except InvalidMean as fault:
                raise self._outside(*fault.args) from None

    def _given(self) -> tuple[Any, ...]:
        parameters = self.user_schedule.parameters
        return tuple(each.compiled(getattr(self, each.name)) for each in parameters)

    def _tabulated(self, rounds: np.ndarray, horizon: int) -> np.ndarray:
        means = np.zeros((len(rounds), self.size))
        with self.explaining_faults():
            _kernel(self.schedule_compiler)(means, rounds, horizon, self._given())
        return means

    def _outside(self, mean: float, t: int, arm: int) -> RegretlabError:
        least, greatest = self.mean_range
        remedy = (
            "look for 0/0 or a negative's root" if math.isnan(mean) else "clip it to that range"
        )
        place = self.schedule_compiler.plugin.functions["formula"].place()
        return place.fault(
            f"{self.schedule} gives arm {arm} the mean {mean:.15g} at t = {t}, and {self.kind} "
            f"arms need means from {least:g} to {greatest:g}; {remedy}"
        )


def scheduled(compiler: Compiler) -> type[Scheduled]:
    schedule = compiler.schedule()
    made = create_model("Scheduled", __base__=Scheduled, **fields_of(schedule.parameters))
    made.schedule_compiler, made.user_schedule = compiler, schedule
    made.environment_class = schedule.environment()
    return made


@lru_cache(maxsize=64)
def _kernel(compiler: Compiler) -> Any:
    body = compiler.schedule().tabulating_kernel()
    return cached_kernel(body, f"means of {compiler.key}", [UserSchedule])
