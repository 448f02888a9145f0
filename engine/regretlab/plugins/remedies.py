"""Messages for mistakes in a user's code, from Numba's reasons and from the kernels' checks."""

import math
import numbers
import re

from regretlab.common.messages import brief
from regretlab.plugins.plugin import FORMULAS
from regretlab_kernels.forms.formula import InvalidScore
from regretlab_kernels.user_code.distribution import InvalidReward
from regretlab_kernels.user_code.forms import NoSuchArm

CARET = (
    "^ is Python's exclusive or, so write a power as x ** y (for an exclusive or, int(x) ^ int(y))"
)
# Numba's reasons that would not lead a user to the cause, each with words to use in its place.
_CAUSES = {
    r"no i?xor\(": CARET,
    r"\(Lanes\(bool": "if, while, and, or and not cannot take a value that differs between runs",
    r"no setitem\(ReadOnly": "pulls, rewards and actions cannot be changed",
    r"Unknown attribute '(\w+)' of type Policy": r"self.\1 is not declared",
    r"Cannot cast Lanes": "a parameter is the same in every run, so it cannot hold a run's value",
    r"Unknown attribute '(\w+)' of type Module\(<module '([\w.]+)": r"Numba has no \2.\1",
    r"it returns bool, and should return one number|no float\(bool": (
        "a bool is not a number here; write regretlab.where(condition, 1.0, 0.0)"
    ),
    r"Pull\(": "learn takes (self, t, pull), and the reward is pull.reward",
    r"ColumnType' object has no": "NumPy cannot take per-arm state",
    r"LiteralStrKey": "a dict's values must all be of one type",
    r"[(\[]undefined|imprecise|[Tt]ype of variable": (
        "an empty list, dict or set has no type; give it a first item, or write an empty list of "
        "floats as [0.0][:0], also inside another list"
    ),
}
_SPELLINGS = {
    "bool": "a branch",
    "not_": "not",
    "mod": "%",
    "floordiv": "//",
    "getitem": "indexing",
}
# What the code of each form has to be like.
RULES = {
    "class": (
        "Each value holds many runs, so use regretlab.where in place of if. For the best arm, fill "
        "self.scores[k] in a loop over range(self.arms), and call self.argmax(self.scores, "
        "largest). Declare state as regretlab.PerArm or regretlab.PerRun; learn takes (self, t, "
        "pull)."
    ),
    "stateful_policy": (
        "Keep the state in a tuple of arrays or lists, and change those in place. A single number "
        "needs an array of one, and NumPy's functions need arrays, not lists."
    ),
    **dict.fromkeys(
        FORMULAS,
        "A formula is given one arm's numbers and returns one number, so it has no array of arms.",
    ),
}


def cause(reason: str) -> str:
    for sign, words in _CAUSES.items():
        if found := re.search(sign, reason):
            return found.expand(words)
    reason = re.sub(r"\w*(Column|Buffer|ReadOnly)\([^)]*\)", "per-arm state", reason)
    return re.sub(r"Lanes\([^)]*\)", "a run's value", reason.replace("<iv=None>", ""))


def culprit(reason: str) -> str:
    """The operation that a reason blames, as the words before its place."""
    found = re.search(r"there is no (\w+)\(|Unknown attribute '(\w+)'", reason)
    if not found:
        return ""
    name = found[1] or found[2]
    return f"{_SPELLINGS.get(name, name)} in "


def is_ours(fault: Exception) -> bool:
    """Whether a kernel's check raised it, and not a line of the user's."""
    return type(fault).__module__.startswith("regretlab_kernels")


def explanation(fault: BaseException, name: str, form: str) -> str | None:
    """What a failed check means, if it is about a plug-in of this form."""
    if isinstance(fault, InvalidScore) and form in FORMULAS:
        score, mean, pulls, t = fault.args
        subject = f"the {'weight' if form == 'sampling_policy' else 'index'} of {name}"
        where = f"at mean = {mean:.15g}, pulls = {pulls:.0f} and t = {t}"
        if math.isnan(score):
            causes = "0/0, inf − inf, or the root or log of a negative"
            return f"{subject} is NaN {where}; look for {causes}"
        if score == 0:
            return f"{subject} is 0 for every arm at t = {t}; scale the largest to about 1"
        return f"{subject} is {score:g} {where}; make it finite and at least 0"
    if isinstance(fault, NoSuchArm) and form in ("stateful_policy", "class", "python_policy"):
        arm, arms, t = fault.args
        shown = f"{arm:g}" if isinstance(arm, numbers.Real) else brief(arm)
        return f"{name} chose arm {shown} at t = {t}, but the arms are 0 to {arms - 1}"
    if isinstance(fault, InvalidReward) and form == "reward_distribution":
        reward, mean, least, most = fault.args
        found = f"{name} gave the reward {reward:g} for the mean {mean:g}"
        if not abs(reward) < 1e150:
            return f"{found}; make it a finite number"
        needed = f"the policy needs rewards from {least:g} to {most:g}"
        return f'{found}, but {needed}; choose another policy, or set its family to "gaussian"'
    return None
