"""Messages for mistakes in a user's code, from Numba's reasons and from the kernels' checks."""

import math
import numbers
import re

from regretlab.common.messages import brief
from regretlab_kernels.forms.formula import InvalidScore
from regretlab_kernels.user_code.distribution import InvalidReward
from regretlab_kernels.user_code.forms import NoSuchArm

CARET = (
    "^ is Python's exclusive or, so write a power as x ** y (for an exclusive or, int(x) ^ int(y))"
)
MIXED_DICT = (
    "a dict works as the state only if its values are all of one type, and each is reached by its "
    "key; keep the state in a tuple or named tuple of arrays"
)
_ONE_ARM = (
    "an index is given one arm's numbers and returns that arm's score, so it has no array of arms "
    "to index or search; regretlab picks the largest score"
)
_NUMBER_AS_ARRAY = re.compile(
    r"'(Float|Integer)' object has no attribute|no (getitem|len|arg(max|min|sort))\(float64[,)]"
    r"|Unknown attribute '(arg)?(max|min|sum|size|shape)' of type float64"
)
_REMEDIES = {
    r"\(Lanes\(bool": (
        "many runs are played at once, so a condition on their state cannot be used with if, "
        "while, and, or or not; use regretlab.where, with &, | and ~"
    ),
    r"no (range|int)\(.*Lanes": (
        "many runs are played at once, so their state is always floats, and cannot be the length "
        "of a loop; use np.floor to round it"
    ),
    r"no setitem\(ReadOnly": "pulls and rewards cannot be changed; declare state of your own",
    r"[(,] ?Pull\(|Unknown attribute '(arm|reward)' of type int": (
        "learn takes (self, t, pull); the arm and its reward are pull.arm and pull.reward"
    ),
    r"Cannot cast Lanes": (
        "a parameter is the same in every run, so it cannot hold a run's state; declare state as "
        "regretlab.PerRun, and give it its first value in start"
    ),
    r"'ColumnType' object has no attribute": (
        "per-arm state is not a NumPy array; loop over range(self.arms) to find the largest value, "
        "and get its arm with self.argmax(values, largest)"
    ),
    r"Unknown attribute '(\w+)' of type Policy": (
        r"self.\1 is not declared; declare it in the class as regretlab.PerArm or "
        "regretlab.PerRun, and set it in start, not in __init__"
    ),
    r"it returns bool, and should return one number|no float\(bool": (
        "a bool is not a number here; write regretlab.where(condition, 1.0, 0.0)"
    ),
    r"no i?xor\(": CARET,
    r"LiteralStrKey": MIXED_DICT,
    r"DictType\[undefined": "an empty dict has no type; give it a first item, or use an array",
    r"'DictType' object has no attribute": "a dict is no array; pick one of its values by its key",
    r"no setitem\(\w*Tuple": (
        "a tuple's items cannot be replaced; change an array in place, and keep a single number in "
        "an array of one, such as np.zeros(1)"
    ),
    r"no arg(max|min|sort)\(list": "NumPy needs an array here; wrap the list in np.array",
}


def remedy(reason: str, *, is_formula: bool) -> str | None:
    if _NUMBER_AS_ARRAY.search(reason):
        return _ONE_ARM if is_formula else "a single number stands where an array is needed"
    for sign, words in _REMEDIES.items():
        if found := re.search(sign, reason):
            return found.expand(words)
    return None


def is_ours(fault: Exception) -> bool:
    """Whether a kernel's check raised it, and not a line of the user's."""
    return type(fault).__module__.startswith("regretlab_kernels")


def explanation(fault: BaseException, name: str, form: str) -> str | None:
    """What a failed check means, if it is about a plug-in of this form."""
    if isinstance(fault, InvalidScore) and form in (
        "index_policy",
        "sampling_policy",
        "linear_policy",
    ):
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
