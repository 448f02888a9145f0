"""Refusing arms that floats cannot tell apart for as long as a cell plays them."""

import math

from regretlab.catalogue.cell import Cell
from regretlab.catalogue.stochastic_instances import Stochastic
from regretlab.play.route import route
from regretlab_kernels.asymptotics import gaps

_SHARE_OF_GAP = 1e-4  # A rounding error below this share of the smallest gap is harmless.


def precision_refusal(cell: Cell) -> str | None:
    """Why rounding would change the cell's regret, with the remedy."""
    instance, horizon = cell.instance, cell.horizons[-1]
    if not isinstance(instance, Stochastic):
        return None
    means, sigma = instance.typical_means(horizon), instance.scale
    size, gap = max(map(abs, means)), min(gaps(means), default=math.inf)
    asked = instance.gap_at(horizon)
    if asked and math.ulp(size) > 10 * _SHARE_OF_GAP * asked:
        return (
            f"beside a mean of {size:g}, floats cannot hold a gap of {asked:g}; widen the gap, or "
            "move `best` nearer to 0"
        )
    if instance.family.binary:
        return None
    # Noise that is larger than the spacing of floats averages their rounding away.
    stepped = min(route(cell).hand_over, horizon)
    sums_are_biased = math.ulp(stepped * size) > max(sigma / 8, _SHARE_OF_GAP * gap)
    means_are_coarse = math.ulp(size) > max(sigma / math.sqrt(horizon) / 100, _SHARE_OF_GAP * gap)
    if sums_are_biased or means_are_coarse:
        return (
            f"by T = {horizon:,}, sums of rewards near {size:g} would lose too many digits for a "
            f"gap of {gap:.3g} and noise of {sigma:.3g}; subtract a constant from every mean, or "
            "lower the horizon"
        )
    return None
