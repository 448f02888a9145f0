"""Heavy-tailed rewards."""

import math
from typing import Annotated

from pydantic import Field

from regretlab_kernels.families.gaussian import Gaussian
from regretlab_kernels.family import RewardFamily
from regretlab_kernels.jit import Number
from regretlab_kernels.parameters import Real, Spread
from regretlab_kernels.random.continuous import gamma
from regretlab_kernels.random.normal import normal
from regretlab_kernels.random.streams import Stream


class StudentT(RewardFamily):
    """Rewards are the mean plus `sigma` times Student's t with `df` degrees of freedom."""

    name = "student-t"

    df: Annotated[Real, Field(gt=1, le=1e12)]
    sigma: Spread = 1.0

    @property
    def has_finite_variance(self) -> bool:
        return self.df > 2

    def assumed(self) -> RewardFamily:
        return Gaussian(sigma=self.sigma)

    def sample(self, rng: Stream, mean: Number) -> Number:
        noise = normal(rng)
        return mean + self.sigma * noise * math.sqrt(self.df / 2 / gamma(rng, self.df / 2))
