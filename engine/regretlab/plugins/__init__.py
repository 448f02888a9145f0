"""The user's own policies, reward distributions, schedules and corruptions.

`loading` finds the code, and `capture` freezes it with all that it uses. `excerpt` writes that copy
out for the results. `compiling` makes a policy class of it, as `python_policy` does for plain
Python, and `entry` lets a sweep use that class like a built-in one.
"""

from regretlab.plugins.distribution import distribution_class
from regretlab.plugins.entry import policy_class

__all__ = ["distribution_class", "policy_class"]
