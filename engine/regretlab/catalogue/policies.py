"""A declared policy as an entry of a sweep: its parameters checked, and its instances vetted."""

import math
from collections.abc import Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar

from pydantic import create_model

from regretlab.catalogue.changing import Segmented
from regretlab.catalogue.entries import Entry, Instance, built_in, families, fields_of, left_out_at
from regretlab.catalogue.forgetting import FORGETTING, RoundCount, feedback_refusal
from regretlab.catalogue.stochastic_instances import Stochastic
from regretlab_kernels.parameters import BEST_ARM_GAMES, MAX_HORIZON, Spread, call_by_name

if TYPE_CHECKING:
    from regretlab_kernels.family import RewardFamily
    from regretlab_kernels.policy import Policy

Model = TypeVar("Model", bound="PolicyEntry")


class PolicyEntry(Entry):
    name: ClassVar[str]
    declared: ClassVar["type[Policy]"]
    optional: ClassVar[tuple[str, ...]]  # the options, and the parameters whose default is None
    options: ClassVar[tuple[str, ...]]  # fields that the engine adds to the policy's parameters

    @property
    def kernel(self) -> str:
        return self.name

    @property
    def tuned(self) -> bool:
        return self._uses_horizon and not self._option("tuned_to")

    @property
    def _uses_horizon(self) -> bool:
        return self.declared.uses_horizon(dict(self)) or "restart" in self.forgetting

    def assumed_horizon(self, horizon: int) -> int:
        """The T that the policy is given, in a run to this horizon."""
        return self._option("tuned_to") or horizon

    @property
    def forgetting(self) -> dict[str, Any]:
        """Its `window`, `discount` or `restart`, if it has one."""
        return {name: value for name in FORGETTING if (value := self._option(name))}

    @property
    def one_run_at_a_time(self) -> bool:
        return self.declared.one_run_at_a_time

    def identity(self) -> dict[str, Any]:
        return {"name": self.name} | super().identity()

    def seeding(self) -> dict[str, Any]:
        """With `tuned_to`, a policy plays the very runs that it otherwise plays to that horizon."""
        return {key: value for key, value in super().seeding().items() if key != "tuned_to"}

    def assumed_family(self, instance: Instance) -> "RewardFamily":
        """What the policy takes the rewards to come from."""
        default, (name, sigma) = instance.family.assumed(), map(self._option, ("family", "sigma"))
        if name is None and sigma is None:
            return default
        if name is None:
            name = getattr(default, "name", None) if self.declared.uses_family else "gaussian"
        if name != "gaussian":
            return families()[name]() if name else default
        if sigma is None and isinstance(default, families()[name]):
            return default
        return families()[name](sigma=sigma or default.sigma)

    def compiled_class(self, instance: Instance) -> "type[Policy]":
        given = tuple(name for name in self.optional if getattr(self, name) is not None)
        return self.declared.for_family(type(self.assumed_family(instance)), given)

    def needed_range(self, instance: Instance) -> tuple[float, float]:
        """Where the rewards have to lie."""
        assumed = self.assumed_family(instance)
        return (
            (0.0, 1.0) if self.declared.needs_bounded_rewards else (assumed.lowest, assumed.highest)
        )

    def refusal(self, instance: Instance, horizons: Sequence[int]) -> str | None:
        """Why it is not defined on this instance, with the remedy."""
        if self._option("tuned_to") and not self._uses_horizon:
            return "with these settings it does not use the horizon; remove tuned_to"
        facts = {"horizon": self.assumed_horizon(horizons[-1]), "first_horizon": horizons[0]}
        means = instance.means_at(horizons[-1])
        return (
            self._game_refusal(instance)
            or self._family_refusal(instance)
            or self._ask(self.declared.refusal, instance, means=means, **facts)
            or feedback_refusal(self, instance)
        )

    def leap_obstacle(self, instance: Instance) -> str | None:
        """Why it cannot leap on a stochastic instance, or None if it can."""
        family, assumed = type(instance.family), type(self.assumed_family(instance))
        policy: Any = self.compiled_class(instance)
        if self.forgetting:
            return "a policy that forgets has to play every round"
        if instance.alters_feedback and not policy.ignores_rewards:
            return "late or corrupted rewards have to be told round by round"
        if instance.leap_obstacle:
            return instance.leap_obstacle
        if not hasattr(policy, "leap"):
            return f"{self.name} has to play every round"
        if not family.defines("sample_first_half"):
            return f"a sum of {instance.kind} rewards cannot be drawn at once and then split"
        obstacle = policy.leap_obstacle(family, assumed)
        return obstacle and f"{self.name} cannot leap, because {obstacle}"

    def hand_over(
        self, instance: Instance, horizon: int, means: Sequence[float] | None = None
    ) -> float:
        """The rounds that `auto` steps before it leaps, on the instance's means or on others."""
        assert isinstance(instance, Stochastic)
        if means is None and isinstance(instance, Segmented):
            on_means = partial(self.hand_over, instance, horizon)
            return instance.hand_over(horizon, on_means)
        policy: Any = self.compiled_class(instance)
        ask = partial(
            self._ask,
            instance=instance,
            policy=policy,
            horizon=self.assumed_horizon(horizon),
            means=instance.typical_means(MAX_HORIZON) if means is None else means,
            gap_shrinks=instance.tuned and means is None,
            parameters=dict(self),
        )
        return min(ask(policy.hand_over), ask(policy.latest_hand_over) or math.inf)

    def limiting_slope(self, instance: Instance) -> float | None:
        """The limit of regret / ln T, where theory gives one and the policy's model is right."""
        means = instance.fixed_means if isinstance(instance, Stochastic) else None
        if means is None or self.forgetting or instance.alters_feedback:
            return None
        if self.assumed_family(instance) != instance.family:
            return None
        return self._ask(self.declared.limiting_slope, instance, means=means)

    def call(self, hook: str, **facts: Any) -> Any:
        """Call one of the policy's Python functions by name, or return None if it has none."""
        function = getattr(self.declared, hook, None)
        return function and call_by_name(function, dict(self) | facts)

    @property
    def is_symmetric(self) -> bool:
        """Whether the order of the arms makes no difference to it."""
        return self.declared.symmetric and getattr(self, "ties", None) != "first"

    def plays_alike(self, instance: Instance) -> bool:
        """Whether neither side draws anything, so that one run stands for all."""
        return instance.scripted and not getattr(self.declared, "randomised", True)

    def _option(self, name: str) -> Any:
        return getattr(self, name) if name in self.options else None

    def _ask(self, function: Any, instance: Instance, **facts: Any) -> Any:
        family = self.assumed_family(instance)
        facts |= {"arms": instance.size, "family": family, "true_family": instance.family}
        facts["sigma"] = family.sigma
        return function and call_by_name(function, dict(self) | facts)

    def _game_refusal(self, instance: Instance) -> str | None:
        if self.game == "experts" and instance.game != "experts":
            return "it needs expert advice; give it noisy-experts, splitting or an advice-table"
        if self.game in BEST_ARM_GAMES and instance.game != "stochastic":
            return "it looks for the best of fixed arms; give it a stochastic instance"
        if "true_means" in self.declared.revealed() and instance.game != "stochastic":
            return "it needs the arms' true means; give it a stochastic instance"
        if self.game != "experts" and instance.game == "experts":
            return "it plays bandits, not expert advice; use halving or weighted-majority"
        return None

    def _family_refusal(self, instance: Instance) -> str | None:
        policy, family, assumed = self.declared, instance.family, self.assumed_family(instance)
        if policy.needs_bounded_rewards and not family.is_bounded():
            return (
                "it is defined for rewards in [0, 1] only; use another, such as ucb1 with a sigma"
            )
        if not family.lies_within(assumed):
            return (
                f"{instance.kind} rewards can lie outside the range of the {assumed.name} family; "
                'choose another, such as family = "gaussian"'
            )
        if policy.uses_family and not assumed.defines("divergence"):
            return (
                f"it needs a model of the rewards, and {instance.kind} arms have none; give the "
                'policy one, such as family = "gaussian" with a sigma'
            )
        gaussian = isinstance(assumed, families()["gaussian"])
        if (policy.uses_sigma or gaussian) and math.isnan(assumed.sigma):
            if not gaussian and (self._option("family") or self._option("sigma")):
                remedy = 'set family = "gaussian"' if policy.uses_family else "remove family"
                return (
                    f"it needs a σ, and the {assumed.name} family has none; {remedy} and set sigma"
                )
            return f"it needs a σ, and {instance.kind} arms have none; give the policy a sigma"
        if self._option("sigma") and not gaussian:
            return 'sigma has no effect here; remove it, or set family = "gaussian"'
        return None


def policy_model(policy: "type[Policy]", base: type[Model] = PolicyEntry) -> type[Model]:  # type: ignore[assignment]
    """The class of a policy's entries. Its fields are the policy's parameters and its options."""
    fields = fields_of(policy.parameters())
    options: dict[str, Any] = {}
    if policy.uses_family or policy.uses_sigma:
        names: Any = tuple(name for name, each in families().items() if each.defines("divergence"))
        options = {"family": Literal[names], "sigma": Spread}
    if policy.can_forget:
        options |= FORGETTING
    # The horizon of a best-arm policy is its budget, and one that forgets may restart.
    if policy.game not in BEST_ARM_GAMES and (policy.uses_horizon({}) or policy.can_forget):
        options["tuned_to"] = RoundCount
    options = {
        k: (kind | None, left_out_at(None)) for k, kind in options.items() if k not in fields
    }
    model = create_model(policy.name, __base__=base, __doc__=policy.__doc__, **fields, **options)
    model.name, model.game, model.version = policy.name, policy.game, policy.version
    model.declared, model.options = policy, tuple(options)
    model._recipe = partial(_built_in_model, policy.name)
    model.optional = (
        *options,
        *(each.name for each in policy.parameters() if each.default is None),
    )
    return model


@cache
def built_in_models() -> dict[str, type[PolicyEntry]]:
    from regretlab_kernels.policy import Policy

    return {policy.name: policy_model(policy) for policy in built_in("policies", Policy)}


def _built_in_model(name: str) -> type[PolicyEntry]:
    return built_in_models()[name]
