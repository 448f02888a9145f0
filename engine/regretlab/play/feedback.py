"""Which feedback a cell's kernel is compiled with, and the values that it is given."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from regretlab.catalogue.cell import Cell
from regretlab.catalogue.changing import Corrupted
from regretlab.errors import RegretlabError
from regretlab_kernels.environment import Feedback
from regretlab_kernels.feedback.adapters import adapted
from regretlab_kernels.feedback.corrupted import InvalidCorruption, corrupted
from regretlab_kernels.feedback.late import ring_size
from regretlab_kernels.feedback.restart import HullFull, Restart, RestartOneRun, hull_room
from regretlab_kernels.feedback.totals import Discount, Immediate, Told, Window

MAX_HISTORY = 2**20  # rounds. With a vector of runs, each option then takes up to half a gigabyte.


def feedback_setup(cell: Cell, policy_class: Any, leaping: bool) -> tuple[Any, Any, Any, int]:
    """The policy's class, and the feedback's class, values and rows of history."""
    policy, instance, horizon = cell.policy, cell.instance, cell.horizons[-1]
    # A cell with altered feedback leaps only if its policy ignores the rewards.
    if leaping or not (instance.alters_feedback or policy.forgetting):
        return policy_class, Feedback, {}, 0

    totals: type[Told] = Told
    if "restart" in policy.forgetting:
        totals = RestartOneRun if policy.one_run_at_a_time else Restart
    elif "discount" in policy.forgetting:
        totals = Discount
    elif policy.forgetting.get("window", horizon) < horizon:
        totals = Window
    least, most = _told_range(cell)
    values = policy.forgetting | instance.lateness | {"least": least, "most": most}
    values["room"] = hull_room(instance.size, horizon)
    feedback: Any = Immediate
    if instance.lateness or policy.forgetting:
        bounded = policy.assumed_family(instance).is_bounded()
        policy_class, feedback = adapted(policy_class, totals, bool(instance.lateness), bounded)
    if isinstance(instance, Corrupted):
        feedback = corrupted(feedback, instance.corrupt)
        own = instance.corruption_parameters
        values["given"] = tuple(each.compiled(getattr(instance, each.name)) for each in own)
    return policy_class, feedback, values, max(_history_rows(cell).values(), default=0)


def _told_range(cell: Cell) -> tuple[float, float]:
    """A corruption may leave the range of the rewards, unless the policy relies on that range."""
    policy, assumed = cell.policy, cell.policy.assumed_family(cell.instance)
    if not cell.instance.is_corrupted:
        return float(assumed.lowest), float(assumed.highest)
    if policy.declared.needs_bounded_rewards:
        return 0.0, 1.0
    if policy.declared.uses_family or "restart" in policy.forgetting:
        return max(assumed.lowest, assumed.least_mean, -1e100), min(assumed.highest, 1e100)
    return -1e100, 1e100


def memory_refusal(cell: Cell) -> str | None:
    for option, rows in _history_rows(cell).items():
        if rows > MAX_HISTORY and option == "restart":
            return 'restart = "glr" would take too much memory on so many arms; use discount'
        if rows > MAX_HISTORY:
            remedy = ", or use discount, which keeps none" if option == "window" else ""
            return (
                f"{option} is too large for memory, where each run can keep {MAX_HISTORY:,} "
                f"rounds; lower it to that{remedy}"
            )
    return None


def _history_rows(cell: Cell) -> dict[str, int]:
    """How many rows of history each of the cell's options needs."""
    forgetting, horizon, rows = cell.policy.forgetting, cell.horizons[-1], {}
    if lateness := cell.instance.lateness:
        rows["delay + batch"] = held = min(ring_size(**lateness), horizon)
        if cell.instance.is_contextual:
            rows["(delay + batch) × dimension"] = held * cell.instance.feature_count
    if forgetting.get("window", horizon) < horizon:
        rows["window"] = forgetting["window"]
    if "restart" in forgetting:
        rows["restart"] = 2 * cell.instance.size * hull_room(cell.instance.size, horizon)
    return rows


@contextmanager
def explaining_faults(cell: Cell) -> Iterator[None]:
    try:
        yield
    except InvalidCorruption as fault:
        told, t, least, most = fault.args
        remedy = 'keep it in that range, or use a policy with family = "gaussian" and a sigma'
        raise RegretlabError(
            f"{cell}: the corruption gives the reward {told:g} at t = {t}, and the policy needs "
            f"rewards from {least:g} to {most:g}; {remedy}"
        ) from None
    except HullFull as fault:
        raise RegretlabError(
            f"{cell}: the restart test would have to keep more than {fault.args[0]:,} splits of "
            "one arm, because the rewards are far less noisy than the policy assumes; give it "
            'family = "gaussian" and the true sigma, or use window or discount'
        ) from None
