"""Playing tilted runs and the plain runs that they are pooled with, and weighing both."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from regretlab.catalogue.cell import Cell
from regretlab.errors import RegretlabError
from regretlab.play.close_gaps import density_ratios, narrowed
from regretlab.play.control import Control
from regretlab.play.kernels import Tilting, Totals, stream_key
from regretlab.play.leaping import step_then_leap
from regretlab.play.mixture import COARSE, FINE, Mixture, even_mixture
from regretlab.play.stepping import step

if TYPE_CHECKING:
    from regretlab_kernels.drivers.likelihood import Runs

_VALUES_IN_MEMORY = 2**22


class Sample(NamedTuple):
    """Runs that have been played, with all that their likelihood ratios need."""

    totals: Totals
    runs: "Runs"
    means: np.ndarray  # the true ones, shaped (run, arm) or (1, arm)
    mixture: Mixture  # the one that tilted runs were drawn from, or else the coarse one
    gap_ratios: np.ndarray | float
    work: np.ndarray  # of each run's leap

    def ratios(self, mixture: Mixture, horizons: Any = slice(None)) -> np.ndarray:
        """The likelihood under a mixture over that under the true means, by horizon and run."""
        from regretlab_kernels.drivers.likelihood import mixed_ratios

        runs = self.runs._replace(
            pulls=self.runs.pulls[horizons], rewards=self.runs.rewards[horizons]
        )
        return self.gap_ratios * (mixture.untilted_shares() + mixed_ratios(mixture.tilts, runs))


def play_weighed(
    cell: Cell, runs: range, horizons: Sequence[int], control: Control
) -> tuple[Totals, dict[str, np.ndarray]]:
    """The runs' totals, and the columns by which plain and tilted runs are pooled."""
    # The stored ratio only divides the work between the two kinds of run. So it can come from the
    # coarse and even mixture, which no pilot affects, and a horizon can reuse that of a close one.
    _, computed, latest = np.unique(
        np.floor(2 * np.log2(horizons)), return_index=True, return_inverse=True
    )
    totals, columns = [], []
    for sample in samples(cell, runs, horizons, control, "tilted" * cell.tilted):
        coarse = (
            even_mixture(cell.instance, sample.means, COARSE) if cell.tilted else sample.mixture
        )
        totals.append(sample.totals)
        columns.append({"likelihood_ratio": sample.ratios(coarse, computed)[latest]})
        if cell.tilted:
            columns[-1]["weight"] = 1 / sample.ratios(sample.mixture)
            columns[-1]["rounds"] = sample.totals.pulls.sum(axis=2)
    joined = (np.concatenate(each, axis=-2) for each in zip(*totals, strict=True))
    by_name = {name: np.hstack([each[name] for each in columns]) for name in columns[0]}
    return Totals(*joined) if len(totals) > 1 else totals[0], by_name


def samples(
    cell: Cell, runs: range, horizons: Sequence[int], control: Control, purpose: str
) -> Iterator[Sample]:
    """Play the runs, as many at a time as fit in memory. `purpose` names their random streams."""
    per_arm = 32 << FINE * cell.tilted  # about the rungs that each arm's totals take
    if cell.instance.means_at(cell.horizons[-1]) is None:  # Each run then has tilts of its own.
        per_arm *= 32
    size = max(_VALUES_IN_MEMORY // (per_arm * cell.instance.size) // 16 * 16, 4)
    chunks = [runs[start : start + size] for start in range(0, len(runs), size)]
    for chunk, share in zip(chunks, control.divided(list(map(len, chunks))), strict=True):
        try:
            yield _sample(cell, chunk, horizons, share, purpose)
        except RegretlabError as error:
            if not cell.tilted:
                raise
            step_then_leap(cell, runs, horizons, share)  # A fault that plain runs have ends here.
            raise RegretlabError(
                f"{error}. This was in a tilted run, whose rewards are possible but very unlucky; "
                "to do without such runs, set tilted_runs = 0"
            ) from error


def _sample(
    cell: Cell, runs: range, horizons: Sequence[int], control: Control, purpose: str
) -> Sample:
    from regretlab_kernels.drivers.likelihood import Runs
    from regretlab_kernels.environments.tilted import ladder
    from regretlab_kernels.random.streams import mix

    instance, tilting, digits = cell.instance, Tilting(purpose), FINE if cell.tilted else COARSE
    keys: Any = stream_key(f"{purpose} tilts", cell.seed, instance, cell.policy)
    numbers: Any = np.arange(runs.start, runs.stop, dtype=np.uint64)
    for_gaps, for_tilts = (mix(key, numbers) / 2.0**64 for key in keys[:2])
    prior = getattr(instance, "random", None)
    if (fixed := instance.means_at(cell.horizons[-1])) is not None:
        means = np.array([fixed], float)
    else:
        means = step(cell, runs, [1], control, tilting=tilting).reports[0]
        if prior and cell.tilted:
            means = narrowed(prior, means, for_gaps)
            tilting = tilting._replace(given_means=means)
    mixture = even_mixture(instance, means, digits)
    if cell.tilted:
        mixture = mixture.preferring(cell.preferences)
        tilted_means, lengths = mixture.drawn(for_tilts)
        tilting = tilting._replace(tilted_means=tilted_means, tilt_lengths=lengths)
    longest = min(mixture.tilts.length.max(initial=1), horizons[-1])
    rungs = int(ladder(digits).searchsorted(longest, side="right"))
    limit = cell.work_limit if cell.tilted else np.iinfo(np.int64).max
    ladder_totals, left = np.empty((len(runs), instance.size, rungs)), np.full(len(runs), limit)
    tilting = tilting._replace(digits=digits, ladder_totals=ladder_totals, work_left=left)
    totals = step_then_leap(cell, runs, horizons, control, tilting=tilting)
    played = Runs(len(runs), instance.size, digits, rungs, ladder_totals, *totals[:2])
    gap_ratios = density_ratios(prior, means) if prior else 1.0
    return Sample(totals, played, means, mixture, gap_ratios, limit - left)
