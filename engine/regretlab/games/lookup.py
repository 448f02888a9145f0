"""What the catalogue knows about a stored cell. Only built-ins are rebuilt: no user's code runs."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from regretlab.catalogue import INSTANCES, POLICIES
from regretlab.catalogue.changing import with_options
from regretlab.catalogue.entries import Instance
from regretlab.catalogue.linear import LINEAR_KEYS
from regretlab.catalogue.policies import PolicyEntry
from regretlab.catalogue.stochastic_instances import Stochastic, family_model_without_theory
from regretlab.common.checks import validated
from regretlab.store.manifest import CellRecord, EntryRecord


@lru_cache(maxsize=64)
def stochastic_instance(record: EntryRecord) -> Stochastic | None:
    kind, settings = INSTANCES.get(record.name), record.settings()
    if "schedule" in settings:
        return None
    if "code" in settings or record.name == "empirical":
        # Only the means are known without the files in inputs/.
        kind = family_model_without_theory()
        # Up to 0.3.0, a user's distribution could have a number under any of these names.
        if not isinstance(settings.get("actions"), list | str):
            settings = {key: value for key, value in settings.items() if key not in LINEAR_KEYS}
    if kind is None or not issubclass(kind, Stochastic):
        return None
    model: Any = with_options(kind, settings)
    if kind is family_model_without_theory() or "corruption" in settings:
        # The other keys belong to the user's code or table.
        settings = {key: value for key, value in settings.items() if key in model.model_fields}
    return validated(model, settings, f"manifest.json is damaged: {record.label}")


@lru_cache(maxsize=1024)
def built_in_policy(record: EntryRecord) -> PolicyEntry | None:
    try:
        return POLICIES[record.name].model_validate(record.settings())
    except (KeyError, ValidationError):  # it is a plug-in, which may have a built-in's name
        return None


def arm_means(cell: CellRecord, horizon: int) -> Sequence[float]:
    """The means at this horizon. There are none unless all runs share them."""
    instance = stochastic_instance(cell.instance)
    return (instance.means_at(horizon) if instance else None) or ()


def fixed_means(cell: CellRecord) -> Sequence[float]:
    """The means. There are none unless all runs and all horizons share them."""
    instance = stochastic_instance(cell.instance)
    return (instance.fixed_means if instance else None) or ()


def expected_best_mean(cell: CellRecord) -> float | None:
    """The expectation of a run's best mean, if that depends on neither round nor horizon."""
    instance = stochastic_instance(cell.instance)
    if instance is None or instance.random is None or instance.means_move:
        return max(fixed_means(cell), default=None)
    from scipy import stats

    # The largest of K uniform numbers has the Beta(K, 1) distribution, with the quantile u^(1/K).
    quantiles, highest = instance.random.quantiles, 1 - 2**-53
    return float(stats.uniform.expect(lambda u: quantiles([min(u ** (1 / cell.arms), highest)])[0]))


def is_logarithmic(record: EntryRecord) -> bool | None:
    """Whether the policy's regret on stochastic arms grows as ln T, or None if that is unknown."""
    policy = built_in_policy(record)
    if policy and policy.forgetting:
        return False
    known = policy.declared.logarithmic if policy else None
    return policy.call("logarithmic") if policy and callable(known) else known


def has_random_means(cell: CellRecord) -> bool:
    """Whether each run draws its own means, and keeps them."""
    instance = stochastic_instance(cell.instance)
    return instance is not None and instance.has_random_means


def has_changing_means(cell: CellRecord) -> bool:
    options = "segments", "drift", "schedule", "contextual"
    return not cell.instance.settings().keys().isdisjoint(options)


def breaks(cell: CellRecord, horizon: int) -> Sequence[int]:
    """The rounds after which the means jump, in a run to this horizon."""
    instance = stochastic_instance(cell.instance) if has_changing_means(cell) else None
    return instance.breaks_at(horizon) if instance else ()


def is_same_in_every_run(cell: CellRecord) -> bool:
    """Whether the instance draws nothing, so that runs differ only by the policy's choices."""
    return getattr(INSTANCES.get(cell.instance.name), "scripted", False)


def is_table(cell: CellRecord) -> bool:
    """Whether every run replays the user's table of rewards or advice."""
    return is_same_in_every_run(cell) and bool(cell.instance.attachments)


def gap_at_risk(instance: Instance, policy: PolicyEntry | None, horizon: int) -> float:
    """The most that unlucky rewards can cost the policy in each round. None stands for any policy.

    Where the means have no limit, it is a gap that they are very unlikely to exceed.
    """
    if not isinstance(instance, Stochastic):
        return 0.0
    if policy and (policy.declared.ignores_rewards or policy.declared.has_full_information()):
        return 0.0
    family, fixed = instance.family, instance.means_at(horizon)
    if all_means := [fixed] if fixed else getattr(instance, "segments", None):
        distinct = {mean for means in all_means for mean in means}
        certain = family.defines("variance") and not any(map(family.variance, distinct))
        return 0.0 if certain else max(max(means) - min(means) for means in all_means)
    typical = instance.typical_means(horizon)
    spread = 3 * (max(typical) - min(typical)) + 10 * instance.scale * instance.means_move
    return min(spread * (1 if math.isfinite(family.highest) else 4), family.highest - family.lowest)


def stored_gap_at_risk(cell: CellRecord) -> float:
    """Folders of 0.2.0 do not record it, and those of 0.3.0 do not for changing means."""
    if cell.game != "stochastic":
        return 0.0
    if cell.tilted and (cell.tilted.gap_at_risk or not has_changing_means(cell)):
        return cell.tilted.gap_at_risk
    instance, policy = stochastic_instance(cell.instance), built_in_policy(cell.policy)
    if instance is None:  # Its schedule is not read here, so its means are taken to lie in [0, 1].
        return float(not (policy and policy.declared.ignores_rewards))
    return gap_at_risk(instance, policy, cell.horizons[0])
