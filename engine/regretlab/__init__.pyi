# The public names. Editors read this file, and so does __init__.py.

from regretlab.analysis.compare import compare as compare
from regretlab.analysis.slope import slope as slope
from regretlab.analysis.summary import summary as summary
from regretlab.api import drop as drop
from regretlab.api import plan as plan
from regretlab.api import run as run
from regretlab.errors import RegretlabError as RegretlabError
from regretlab.figures.plot import plot as plot
from regretlab.plugins.forms import index_policy as index_policy
from regretlab.plugins.forms import stateful_policy as stateful_policy
from regretlab.plugins.formulas import kl_upper as kl_upper
from regretlab.plugins.formulas import where as where
from regretlab.reporting.page import report as report
from regretlab.results import Results as Results
from regretlab.results import load as load
from regretlab.studies import conclude as conclude
from regretlab.sweep.built_ins import built_ins as built_ins
from regretlab.sweep.studies import show as show
from regretlab.sweep.sweep import Sweep as Sweep
from regretlab.theory.audit import audit as audit
from regretlab.theory.bounds import bounds as bounds
from regretlab.theory.reasonable import reasonable as reasonable
from regretlab.tracing.trace import trace as trace

__version__: str
list = built_ins
