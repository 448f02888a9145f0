"""The names that policies are written with. Built-in policies import the same objects."""

from regretlab_kernels.declarations import (
    Matrix,
    PerArm,
    PerRun,
    Revealed,
    Vector,
    buffer,
    constant,
    derived,
)
from regretlab_kernels.feedback.corrupted import corruption
from regretlab_kernels.forms.best_arm import BestArmPolicy
from regretlab_kernels.forms.index import index_policy
from regretlab_kernels.forms.linear import linear_policy
from regretlab_kernels.forms.sampling import sampling_policy
from regretlab_kernels.forms.stateful import stateful_policy
from regretlab_kernels.jit.columns import Buffer
from regretlab_kernels.jit.lanes import where
from regretlab_kernels.numerics.divergence import kl, kl_upper
from regretlab_kernels.policy import Policy
from regretlab_kernels.user_code.distribution import reward_distribution
from regretlab_kernels.user_code.python_policy import python_policy
from regretlab_kernels.user_code.schedule import mean_schedule
