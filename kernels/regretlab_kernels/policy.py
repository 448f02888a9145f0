"""What a policy is. The built-in ones are in `policies/`, and the forms they share in `forms/`."""

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar

from regretlab_kernels.declarations import Declared, PerArm, Shape, Supplied, constant
from regretlab_kernels.family import RewardFamily
from regretlab_kernels.jit import Column, Number, any_lane, jitable, where
from regretlab_kernels.parameters import GameName, Ties
from regretlab_kernels.random.streams import Stream, below, uniform

Decorated = TypeVar("Decorated")


class Pull(NamedTuple):
    """One round's outcome, with the pulled arm's pulls and total reward after it."""

    arm: Number
    reward: Number
    pulls: Number
    rewards: Number


class Policy(Declared):
    """A policy with its own state, which plays many runs at once in vector registers.

    A subclass declares its parameters and state with annotations, and defines `choose`. Its first
    paragraph of documentation is its definition. A value that differs between runs cannot be the
    condition of an ``if``, so the methods use `regretlab.where`.

    Attributes
    ----------
    arms : int
        The number of arms.
    horizon : int
        T. If a user's class reads it, each horizon is a run of its own.
    pulls, rewards : per-arm values
        The pulls and total rewards that the policy has been told of.
    scores : per-arm values
        What `trace` shows. The policy may put anything there.
    rng : random stream
        The run's own stream, with methods such as ``random()`` and ``standard_normal()``.
    family : RewardFamily
        The family that the policy assumes. Set ``uses_family = True`` to rely on it.

    Examples
    --------
    >>> import regretlab
    >>> class StayIfPaid(regretlab.Policy):
    ...     arm: regretlab.PerRun
    ...     def choose(self, t):
    ...         return self.arm
    ...     def learn(self, t, pull):
    ...         self.arm = regretlab.where(pull.reward > 0, pull.arm, 1 - pull.arm)
    >>> arms = {"kind": "bernoulli", "means": [0.0, 1.0]}
    >>> sweep = {"instances": [arms], "policies": [StayIfPaid], "horizons": 100, "runs": 8}
    >>> regretlab.run(sweep).summary()[0]["sample_mean"]
    1.0
    """

    name: ClassVar[str]
    game: ClassVar[GameName] = "stochastic"
    version: ClassVar[int] = 1  # This is raised whenever the policy's seeded rows change.
    score_name: ClassVar[str | None] = None  # what a trace calls the scores, if there are any
    uses_family: ClassVar[bool] = False
    uses_sigma: ClassVar[bool] = False
    needs_bounded_rewards: ClassVar[bool] = False
    # Whether renumbering the arms would leave the policy's behaviour the same, given random ties.
    symmetric: ClassVar[bool] = False
    ignores_rewards: ClassVar[bool] = False
    can_forget: ClassVar[bool] = False  # It depends only on its totals, so they can be a window's.
    usually_repeats_arm: ClassVar[bool] = True  # A lone run then starts work on the last arm early.
    one_run_at_a_time: ClassVar[bool] = False
    is_interpreted: ClassVar[bool] = False  # It is plain Python, so a single round may take long.
    can_share_state: ClassVar[bool] = True  # Runs that are told the same have the same state.
    notes_chances: ClassVar[bool] = False  # Unless this is true, `note_chance` does nothing.
    # Whether `choose` returns the arm that it last drew, with `argmax` or the like, as it is.
    returns_its_draw: ClassVar[bool] = True
    checks_scores: ClassVar[bool] = False  # Whether an invalid score is an error, at some cost.
    variants: ClassVar[list[tuple[type[RewardFamily], Sequence[str], type["Policy"]]]]
    random_ties = True

    arms: Supplied[int]
    pulls: Supplied[Column]
    rewards: Supplied[Column]
    scores: Supplied[Column]
    traced: Supplied[bool]  # Unless this is true, nobody reads the scores, so they may be stale.
    rng: Supplied[Stream]
    family: Supplied[RewardFamily]
    custom_state: Supplied[Any]  # whatever `start` returned

    # These run in Python. Each is a function whose argument names select what it gets: the policy's
    # parameters, `arms`, `horizon`, `family`, `sigma` or `means`.
    refusal: ClassVar[Any] = None  # why the policy cannot play such an instance, or None
    limiting_slope: ClassVar[Any] = None  # the limit of regret / ln T, or None
    logarithmic: ClassVar[Any] = None  # whether regret grows as ln T, if known; it can be a bool

    def start(self) -> Any:
        """Prepare a run. All state is 0 before this."""

    def choose(self, t: int) -> Number:
        """The arm to pull after t rounds.

        An adversary may call it first, with another random stream. So one call must not change the
        distribution of the next.
        """
        raise NotImplementedError

    def learn(self, t: int, pull: Pull) -> None:
        """Take in a reward. `self.pulls` and `self.rewards` already count it."""

    def finish_round(self, t: int) -> None:
        """Called after every group of runs has learnt. Slow work here overlaps between groups."""

    def counted_reward(self, reward: Number) -> Number:
        """What late or forgetful feedback adds to the policy's totals for this reward."""
        return reward

    def convert_scores(self) -> None:
        """Turn the scores into what a trace shows, if that is something else."""

    def predict(self, t: int) -> Number:
        """`choose` for an adversary. A policy whose `choose` changes its state works on a copy."""
        return self.choose(t)

    def note_chance(self, chance: Number) -> None:
        """In `choose`, state the chance of the arm that it returns, for `regretlab.rounds`."""

    def argmax(self, values: Column, best: Number) -> Number:
        """An arm whose value is `best`, the largest. A random number is used only for a tie."""
        # Numba first types a running maximum as a float. The conversion spares it that compilation.
        best = where(True, best, values[0])
        return _arm_with(values, best, self.arms, self.rng, self.random_ties)

    def draw_arm(self, weights: Column, total: Number) -> Number:
        """An arm drawn in proportion to its weight. The probabilities become the scores.

        Sum `total` in the order of the arms. Then an arm of weight 0 is never drawn.
        """
        for k in range(self.arms if self.traced else 0):
            self.scores[k] = weights[k] / total
        target, running = uniform(self.rng) * total, weights[0]
        arm = where(running <= target, 1.0, 0.0)
        for k in range(1, self.arms - 1):
            running += weights[k]
            arm += running <= target
        return arm

    def draw_between(self, usual: Number, other: Number, chance: Number) -> Number:
        """The other arm with this chance, and otherwise the usual one."""
        return where(uniform(self.rng) < chance, other, usual)

    def best_mean_arm(self) -> Number:
        """An arm with the best sample mean, once all are pulled. The means become the scores."""
        best = -math.inf
        for k in range(self.arms):
            self.scores[k] = self.rewards[k] / self.pulls[k]
            best = max(best, self.scores[k])
        return self.argmax(self.scores, best)

    def show_scores(self, values: Column) -> None:
        for k in range(self.arms if self.traced else 0):
            self.scores[k] = values[k]

    @classmethod
    def for_family(cls, family: type[RewardFamily], given: tuple[str, ...] = ()) -> type["Policy"]:
        """The class to compile, if the policy assumes this family and these parameters are set."""
        for its_family, needs_one_of, made in reversed(vars(cls).get("variants", [])):
            if issubclass(family, its_family) and (not needs_one_of or {*needs_one_of} & {*given}):
                return made
        return cls

    @classmethod
    def revealed(cls) -> list[str]:
        return cls.state(Shape.REVEALED)

    @classmethod
    def has_full_information(cls) -> bool:
        return "all_rewards" in cls.revealed()


class TieRule(Policy):
    """A policy that can meet a tie, and so has the parameter `ties`."""

    ties: Ties = "random"
    random_ties: bool = constant(lambda ties: ties == "random")

    def beats(self, arm: int, score: float, rival: int, rival_score: float) -> bool:
        """Whether the arm is certain to be preferred to the rival."""
        wins_tie = arm < rival and not self.random_ties
        return score > rival_score or (score == rival_score and wins_tie)


class FirstPulls(Policy):
    """A policy that starts by pulling each arm once."""

    has_first_pulls = True

    queue: PerArm  # `queue[i]` stores arm − i, so all zeros is the identity permutation.

    def first_pull(self, t: int) -> Number:
        """One of the arms that have no pull yet, by one step of a Fisher–Yates shuffle."""
        for k in range(self.arms if self.traced else 0):
            self.scores[k] = where(self.pulls[k] == 0, math.inf, -math.inf)
        return _next_in_queue(self.queue, t, self.rng, self.arms - t if self.random_ties else 1)


# A method is compiled for each policy, whereas many policies share one compilation of a function.


@jitable
def _arm_with(values: Column, best: Number, arms: int, rng: Stream, random_ties: bool) -> Number:
    if arms == 2 and not any_lane(values[0] == values[1]):
        return where(values[1] > values[0], 1.0, 0.0)
    arm = tied = 0.0
    for k in range(arms - 1, -1, -1):
        is_best = values[k] == best
        arm, tied = where(is_best, float(k), arm), tied + is_best
    if random_ties and any_lane(tied > 1):
        to_skip, arm = below(rng, tied, tied > 1), 0.0
        for k in range(arms - 1):
            to_skip -= values[k] == best
            arm += to_skip >= 0
    return arm


@jitable
def _next_in_queue(queue: Column, t: int, rng: Stream, choices: int) -> Number:
    position = t + below(rng, choices)
    arm = queue[position] + position
    queue[position] = queue[t] + t - position
    queue[t] = arm - t
    return arm


def variant(
    policy: Any, family: type[RewardFamily], if_given: Sequence[str] = (), **attributes: Any
) -> Callable[[Decorated], Decorated]:
    """Play a policy in another way when it assumes this family, usually because that is faster.

    It decorates another formula for the policy, or a class whose methods replace the policy's. With
    `if_given`, it applies only if one of those optional parameters is set. The last match is used.
    """
    declared = getattr(policy, "policy", policy)

    def register(given: Any) -> Any:
        if isinstance(given, type):
            # A class without a formula replaces a formula policy. Others are mixed into the policy.
            stands_alone = hasattr(declared, "formula") and not hasattr(given, "wanted")
            made = given if stands_alone else type(given.__name__, (given, declared), attributes)
        else:
            made = type(given.__name__, (declared,), attributes | {"formula": staticmethod(given)})
        declared.variants = [*vars(declared).get("variants", []), (family, if_given, made)]
        return given

    return register
