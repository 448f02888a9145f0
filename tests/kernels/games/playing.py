"""Playing one cell straight through its kernel."""

from regretlab.catalogue.cell import Task
from regretlab.play.control import Control
from regretlab.play.stepping import step
from regretlab.play.task import play
from regretlab.sweep.grid import Grid, Sweep


def cell_of(instance, policy, horizons):
    sweep = Sweep(instances=[instance], policies=[policy], horizons=horizons, runs=1, method="step")
    return Grid(sweep).cells()[0]


def rows(instance, policy, horizons, runs=range(8)):
    cell = cell_of(instance, policy, horizons)
    return play(Task(cell, runs, cell.horizons), Control()).to_pydict()


def totals_of(instance, policy, horizons, runs=range(8)):
    """With the scores. A tuned policy is tuned to the last horizon."""
    cell = cell_of(instance, policy, horizons[-1])
    return step(cell, runs, horizons, Control(), scores=True)
