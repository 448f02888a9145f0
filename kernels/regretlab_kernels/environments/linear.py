"""Arms that are vectors of features, called actions. The action x has the mean x·θ."""

import math
from typing import Any

import numpy as np

from regretlab_kernels.declarations import Supplied, Vector
from regretlab_kernels.environments.changing import EveryRound
from regretlab_kernels.environments.stochastic import StochasticArms
from regretlab_kernels.jit import Buffer, Number
from regretlab_kernels.random.normal import normal
from regretlab_kernels.random.streams import below, uniform


class LinearArms(StochasticArms):
    """The actions stay the same throughout a run. They, or θ, are drawn if their array is empty."""

    listed_actions: np.ndarray  # a row for each action
    listed_means: np.ndarray
    on_sphere: bool  # Otherwise drawn actions lie in the cube.
    given_theta: np.ndarray
    theta_sd: float
    theta_norm: float

    actions: Supplied[Buffer]
    dimension: Supplied[int]
    theta: Vector

    def start(self, run: Number) -> None:
        self.set_theta()
        for k in range(self.arms):
            self.true_means[k] = self.set_action(k)

    def set_theta(self) -> None:
        square = 0.0
        for i in range(self.dimension):
            self.theta[i] = self.given_theta[i] if len(self.given_theta) else normal(self.rng)
            square += self.theta[i] * self.theta[i]
        # One of `theta_sd` and `theta_norm` is 0.
        for i in range(0 if len(self.given_theta) else self.dimension):
            self.theta[i] *= self.theta_sd + self.theta_norm / math.sqrt(square)

    def set_action(self, k: int) -> Number:
        """Give arm k a new action, and return its mean."""
        if len(self.listed_actions):
            row = self.listed_row(k)
            for i in range(self.dimension):
                self.actions[k, i] = self.listed_actions[row * self.dimension + i]
            if len(self.listed_means):
                return self.listed_means[row] + 0 * self.theta[0]  # This puts it in every lane.
        elif self.on_sphere:
            square = 0.0
            for i in range(self.dimension):
                self.actions[k, i] = drawn = normal(self.rng)
                square += drawn * drawn
            scale = 1 / math.sqrt(square)
            for i in range(self.dimension):
                self.actions[k, i] *= scale
        else:
            side = 2 / math.sqrt(self.dimension)
            for i in range(self.dimension):
                self.actions[k, i] = (uniform(self.rng) - 0.5) * side
        mean = 0.0
        for i in range(self.dimension):
            mean += self.actions[k, i] * self.theta[i]
        return mean

    def listed_row(self, k: int) -> Any:
        return k


class ContextualArms(EveryRound, LinearArms):
    """Each round has new actions."""

    def start(self, run: Number) -> None:
        self.set_theta()

    def mean_in_round(self, t: int, k: int) -> Number:
        return self.set_action(k)

    def listed_row(self, k: int) -> Any:
        return below(self.rng, len(self.listed_actions) // self.dimension)
