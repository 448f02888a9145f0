"""Built-in sweeps. Each is NAME.toml, with a function that makes its tables and figures."""

from matplotlib.figure import Figure

from regretlab.common.checks import checked
from regretlab.errors import RegretlabError
from regretlab.results import Results
from regretlab.studies import (
    best_arm,
    end_of_optimism,
    experts,
    fragility,
    growth,
    lower_bound,
    minimax,
    published,
    sample_complexity,
    switching,
)
from regretlab.sweep.grid import Grid
from regretlab.sweep.studies import sweep_file
from regretlab.sweep.sweep import Sweep
from regretlab.tables import Table

CONCLUSIONS = {
    "bayesian": growth.bayesian,
    "best-arm": best_arm.conclude,
    "both-worlds": growth.both_worlds,
    "end-of-optimism": end_of_optimism.conclude,
    "experts": experts.conclude,
    "fragility": fragility.conclude,
    "log-t": growth.log_t,
    "low-rewards": published.low_rewards,
    "lower-bound": lower_bound.conclude,
    "minimax": minimax.conclude,
    "randomise": growth.randomise,
    "sample-complexity": sample_complexity.conclude,
    "testbed": published.testbed,
    "switching": switching.conclude,
}


@checked
def conclude(name: str, results: Results) -> tuple[list[Table], dict[str, Figure]]:
    """Make the tables and figures of a built-in study, as `regretlab run NAME` does.

    Parameters
    ----------
    name : str
        The study's name.
    results : Results
        The results of running that study.

    Returns
    -------
    tables : list of Table
        The study's findings.
    figures : dict of str to matplotlib.figure.Figure
        Its figures, by name.

    Examples
    --------
    >>> import regretlab
    >>> results = regretlab.run("experts", quiet=True)
    >>> tables, figures = regretlab.conclude("experts", results)
    >>> tables[0].title, list(figures)
    ('Mistakes against the splitting adversary', ['experts'])
    """
    file = sweep_file(name)
    try:
        return CONCLUSIONS[name](results)
    except (LookupError, TypeError, ValueError) as error:
        # An edited copy of a study often works, so other cells are refused only once they fail.
        expected = {(c.instance_label, c.policy_label) for c in Grid(Sweep.of(file)).cells()}
        if {cell.labels for cell in results.cells} == expected and not results.incomplete:
            raise
        raise RegretlabError(
            f"these are not the complete results of the study {name!r}; run that study, or read "
            "them with summary, slope and plot"
        ) from error
