"""Roughly how many samples a best-arm run takes. Its horizon is only a cap, and often far off."""

import math

import numpy as np

from regretlab.catalogue.cell import Cell
from regretlab.catalogue.stochastic_instances import Stochastic
from regretlab.games.best_arm import draws_blocks


def typical_samples(cell: Cell, means: np.ndarray | None = None) -> np.ndarray:
    """The samples for each row of means, to a factor of about 2. They are ∞ if nothing is known.

    Without `means`, there is one value, for the instance's typical means.
    """
    instance = cell.instance
    if cell.game != "best-arm" or not isinstance(instance, Stochastic):
        return np.array([math.inf])
    given = [instance.typical_means(cell.horizons[-1])] if means is None else means
    ranked = np.sort(given)[:, ::-1]
    gaps = ranked[:, :1] - ranked
    gaps[:, 0] = gaps[:, 1]
    family, sigma = cell.policy.assumed_family(instance), instance.scale
    with np.errstate(all="ignore"):
        if draws_blocks(cell):
            sigma = family.of_arm(0).sigma
            return cell.policy.call("typical_samples", gaps=gaps / sigma, sigma=sigma)
        if not 0 < (delta := getattr(cell.policy, "delta", 0)) < 1:
            return np.full(len(ranked), math.inf)
        variance = sigma**2
        if family.defines("variance") and not family.defines("of_arm"):
            variance = family.variance(ranked + gaps / 2 * (ranked < ranked[:, :1]))
        time = (2 * np.where(gaps > 0, variance / gaps / gaps, math.inf)).sum(axis=1)  # near T*/2
        return 2 * time * (3 - math.log(delta)) + 4 * instance.size
