"""The names that policies are written with. Built-in policies import the same objects."""

from regretlab_kernels.declarations import PerArm, PerRun, Revealed, buffer, constant, derived
from regretlab_kernels.feedback.corrupted import corruption
from regretlab_kernels.forms.best_arm import BestArmPolicy
from regretlab_kernels.forms.index import index_policy
from regretlab_kernels.forms.sampling import sampling_policy
from regretlab_kernels.forms.stateful import stateful_policy
from regretlab_kernels.jit.columns import Buffer
from regretlab_kernels.jit.lanes import where
from regretlab_kernels.numerics.divergence import kl, kl_upper
from regretlab_kernels.policy import Policy
from regretlab_kernels.user_code.distribution import reward_distribution
from regretlab_kernels.user_code.schedule import mean_schedule

__all__ = [
    "BestArmPolicy",
    "Buffer",
    "PerArm",
    "PerRun",
    "Policy",
    "Revealed",
    "buffer",
    "constant",
    "corruption",
    "derived",
    "index_policy",
    "kl",
    "kl_upper",
    "mean_schedule",
    "reward_distribution",
    "sampling_policy",
    "stateful_policy",
    "where",
]
