# The public names. Editors read this file, and so does lazy_loader, which needs relative imports.

from .analysis.compare import compare as compare
from .analysis.slope import slope as slope
from .analysis.summary import summary as summary
from .api import drop as drop
from .api import plan as plan
from .api import run as run
from .declaring import BestArmPolicy as BestArmPolicy
from .declaring import Buffer as Buffer
from .declaring import Matrix as Matrix
from .declaring import PerArm as PerArm
from .declaring import PerRun as PerRun
from .declaring import Policy as Policy
from .declaring import Revealed as Revealed
from .declaring import Vector as Vector
from .declaring import buffer as buffer
from .declaring import constant as constant
from .declaring import corruption as corruption
from .declaring import derived as derived
from .declaring import index_policy as index_policy
from .declaring import kl as kl
from .declaring import kl_upper as kl_upper
from .declaring import linear_policy as linear_policy
from .declaring import mean_schedule as mean_schedule
from .declaring import python_policy as python_policy
from .declaring import reward_distribution as reward_distribution
from .declaring import sampling_policy as sampling_policy
from .declaring import stateful_policy as stateful_policy
from .declaring import where as where
from .errors import RegretlabError as RegretlabError
from .figures.plot import plot as plot
from .reporting.page import report as report
from .results import Results as Results
from .results import load as load
from .studies import conclude as conclude
from .sweep.built_ins import built_ins as built_ins
from .sweep.studies import show as show
from .sweep.sweep import Sweep as Sweep
from .theory.audit import audit as audit
from .theory.bounds import bounds as bounds
from .theory.reasonable import reasonable as reasonable
from .tracing.rounds import rounds as rounds
from .tracing.trace import trace as trace

__version__: str
list = built_ins
