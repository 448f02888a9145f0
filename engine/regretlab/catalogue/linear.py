"""Means that are linear in the arms' features: the arm with the action x has the mean x·θ."""

import math
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path, PurePath
from statistics import NormalDist
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, TypeAdapter, ValidationInfo, model_validator

from regretlab.catalogue.entries import Instance
from regretlab.catalogue.labels import value_text
from regretlab.catalogue.means import decimal_gaps, even_shares
from regretlab.common.checks import plain
from regretlab.common.messages import brief, counted
from regretlab.errors import RegretlabError
from regretlab_kernels.linear_bound import LinearBound, linear_bound
from regretlab_kernels.parameters import MAX_ARMS, Parameters, Real, Whole

MAX_DIMENSION = 1000
MAX_FEATURES = 10**6  # in a list or table of actions, and in the actions of one round
LINEAR_KEYS = ("actions", "theta", "dimension", "contextual")
SHAPES = ("sphere", "cube")

_LARGEST = 1e50  # The square of a feature, divided by the least ridge, must stay finite.
_Feature = Annotated[Real, Field(ge=-_LARGEST, le=_LARGEST, allow_inf_nan=False)]
_Size = Annotated[Real, Field(gt=0, le=_LARGEST)]
_Vector = Annotated[tuple[_Feature, ...], Field(min_length=1, max_length=MAX_DIMENSION)]
_Vectors = Annotated[tuple[_Vector, ...], Field(min_length=2)]
_TABLE_OPTIONS = "A table's options go in braces, as in actions = { path = …, header = 1 }"
_THETA_FORMS = "give a vector, or { sd = … } or { norm = … } to draw one for each run"
_adapter = cache(TypeAdapter)


class DrawnTheta(Parameters):
    sd: _Size | None = None
    norm: _Size | None = None

    @model_validator(mode="after")
    def _one_key(self) -> Self:
        if (self.sd is None) == (self.norm is None):
            raise ValueError(_THETA_FORMS)
        return self


def _theta(given: Any) -> Any:
    if isinstance(given, dict | DrawnTheta):
        return DrawnTheta.model_validate(given)
    if not isinstance(given, list | tuple):
        raise ValueError(_THETA_FORMS)
    return _adapter(_Vector).validate_python(given)


def _actions(given: Any, info: ValidationInfo) -> Any:
    """A table becomes a list. The manifest then holds its values, whatever their format was."""
    if isinstance(given, str) and given in SHAPES:
        return given
    if not isinstance(given, list | tuple):
        given = _read(given, info)
    if not len(given) or not isinstance(given[0], list | tuple | np.ndarray):
        raise ValueError("give a list of numbers for each action, as in [[1, 0], [0, 1]]")
    if len(given) * len(given[0]) > MAX_FEATURES:
        raise ValueError(f"it has more than the limit of {MAX_FEATURES:,} numbers; give fewer")
    actions = _adapter(_Vectors).validate_python(plain(given))
    for place, action in enumerate(actions):
        if len(action) != len(actions[0]):
            raise ValueError(
                f"actions[{place}] has {counted(len(action), 'number')} and actions[0] has "
                f"{len(actions[0]):,}; give every action the same length"
            )
    return actions


def _read(source: Any, info: ValidationInfo) -> np.ndarray:
    from regretlab.catalogue.user_tables import TableOptions
    from regretlab.inputs.reading import features

    if isinstance(source, int | float) or (isinstance(source, str) and not Path(source).suffix):
        raise ValueError('give a list of vectors, the file of a table, "sphere" or "cube"')
    has_options = isinstance(source, dict) and "path" in source
    given = TableOptions.model_validate(source if has_options else {"path": source})
    try:
        with given._opened(given.path, info, unbounded=True) as table:
            return features(table, given.columns, _LARGEST).values
    except RegretlabError as error:
        raise RegretlabError(f"{error}. {_TABLE_OPTIONS}") from None


def file_of(actions: Any) -> str | None:
    """What a label shows for actions that were read from a file."""
    path = actions.get("path") if isinstance(actions, dict) else actions
    if not isinstance(path, str | PurePath):
        return None
    columns = actions.get("columns", "") if isinstance(actions, dict) else ""
    return f"{PurePath(path).name}{columns and value_text(columns)}"


Actions = Annotated[Any, BeforeValidator(_actions)]
Theta = Annotated[Any, BeforeValidator(_theta)]
Dimension = Annotated[Whole, Field(ge=1, le=MAX_DIMENSION)]


@dataclass(frozen=True)
class LinearMeans:
    actions: Any  # a tuple of vectors, or one of SHAPES
    theta: Any  # a vector or a DrawnTheta
    contextual: bool
    dimension: int

    @classmethod
    def checked(
        cls, actions: Any, theta: Any, contextual: bool, arms: int | None, dimension: int | None
    ) -> Self:
        """The form that an instance's keys give. Raises ValueError if they disagree."""
        is_listed = not isinstance(actions, str)
        if theta is None:
            raise ValueError(f"actions need a theta; {_THETA_FORMS}")
        lengths = {
            "each action has {:,} numbers": len(actions[0]) if is_listed else None,
            "dimension is {:,}": dimension,
            "theta has the length {:,}": len(theta) if isinstance(theta, tuple) else None,
        }
        known = {text.format(length): length for text, length in lengths.items() if length}
        if not known:
            raise ValueError(f"actions = {brief(actions)} needs a dimension; give one")
        if len(set(known.values())) > 1:
            raise ValueError(f"{', but '.join(known)}; make them the same")
        dimension = max(known.values())
        if is_listed and not contextual:
            if arms is not None:
                raise ValueError(
                    "actions already fixes the number of arms; remove arms, or set contextual = "
                    "true to draw so many of the actions in each round"
                )
            if len(actions) > MAX_ARMS:
                raise ValueError(f"there are more than {MAX_ARMS:,} actions; give fewer")
        elif arms is None:
            raise ValueError("give arms, the number of actions to draw")
        elif arms * dimension > MAX_FEATURES:
            raise ValueError(
                f"arms × dimension is more than the limit of {MAX_FEATURES:,}; lower one of them"
            )
        return cls(actions, theta, contextual, dimension)

    @cached_property
    def table(self) -> np.ndarray:
        """The listed actions. It has no rows if the actions are drawn from a shape."""
        listed = () if isinstance(self.actions, str) else self.actions
        return np.array(listed, float).reshape(-1, self.dimension)

    @cached_property
    def listed_means(self) -> tuple[float, ...]:
        """The means of the listed actions, if θ is given.

        Each is rounded to 15 digits of its terms, so that means that are equal as written tie.
        """
        if not isinstance(self.theta, tuple):
            return ()
        terms = self.table * self.theta
        sums = zip(terms.sum(axis=1).tolist(), np.abs(terms).sum(axis=1).tolist(), strict=True)
        return tuple(round(mean, 14 - math.floor(math.log10(size or 1))) for mean, size in sums)

    @property
    def means(self) -> tuple[float, ...] | None:
        return None if self.contextual else self.listed_means or None

    @property
    def range(self) -> tuple[float, float]:
        if self.listed_means:
            return min(self.listed_means), max(self.listed_means)
        if isinstance(self.theta, DrawnTheta):
            longest = max(np.linalg.norm(self.table, axis=1), default=1.0)
            reach = longest * self.theta.norm if self.theta.norm else math.inf
        elif self.actions == "cube":
            reach = sum(map(abs, self.theta)) / math.sqrt(self.dimension)
        else:
            reach = math.hypot(*self.theta)
        return -reach, reach

    @property
    def environment(self) -> Any:
        from regretlab_kernels.environments.linear import ContextualArms, LinearArms

        return ContextualArms if self.contextual else LinearArms

    def environment_values(self) -> dict[str, Any]:
        drawn = self.theta if isinstance(self.theta, DrawnTheta) else None
        return {
            "listed_actions": self.table,
            "listed_means": np.array(self.listed_means, float),
            "on_sphere": self.actions == "sphere",
            "given_theta": np.array(() if drawn else self.theta, float),
            "theta_sd": drawn.sd or 0.0 if drawn else 0.0,
            "theta_norm": drawn.norm or 0.0 if drawn else 0.0,
        }

    def typical(self, arms: int) -> tuple[float, ...]:
        """Drawn means are taken to be normal, with the variance that they have."""
        if self.listed_means:
            return self.means or tuple(np.quantile(self.listed_means, even_shares(arms)).tolist())
        if isinstance(self.theta, DrawnTheta):
            length = self.theta.norm or (self.theta.sd or 0) * math.sqrt(self.dimension)
        else:
            length = math.hypot(*self.theta)
        drawn = (1 / 3 if self.actions == "cube" else 1) / self.dimension
        sd = length * math.sqrt(np.mean(self.table**2) if len(self.table) else drawn)
        return tuple(sd * NormalDist().inv_cdf(share) for share in even_shares(arms))


@lru_cache(maxsize=64)
def bound_of(form: LinearMeans, sigma: float) -> LinearBound | None:
    """The lower bound for Gaussian rewards, if all runs and rounds have the same means."""
    return linear_bound(form.table, decimal_gaps(form.means), sigma) if form.means else None


def linear_refusal(policy: Any, instance: Instance) -> str | None:
    """Why a policy's entry and an instance do not fit, where one of them has to do with actions."""
    declared = policy.declared
    if not declared.uses_actions():
        if instance.is_contextual and not declared.ignores_rewards:
            return (
                "it learns each arm's mean, and here each round has new actions; use a linear "
                "policy, such as linucb, or remove contextual"
            )
        return None
    if not instance.feature_count:
        return "it needs the arms' features; give the instance actions and theta"
    if instance.is_contextual and getattr(declared, "needs_fixed_actions", False):
        return "it needs fixed actions; use another, such as linear-imed, or remove contextual"
    if declared.uses_sigma and policy.assumed_family(instance).defines("of_arm"):
        return "it needs one σ for all arms; give the policy a sigma"
    return None
