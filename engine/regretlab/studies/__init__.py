"""Built-in sweeps. Each is NAME.toml, with a module whose `conclude` makes tables and figures."""

from importlib import import_module

from matplotlib.figure import Figure

from regretlab.results import Results
from regretlab.sweep.studies import sweep_file
from regretlab.tables import Table


def conclude(name: str, results: Results) -> tuple[list[Table], dict[str, Figure]]:
    """A study's tables, and its figures by name."""
    module = sweep_file(name).stem.replace("-", "_")
    return import_module(f"{__name__}.{module}").conclude(results)
