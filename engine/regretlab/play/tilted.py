"""Playing tilted runs and the plain runs that they are pooled with, and weighing both."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from regretlab.catalogue.cell import Cell
from regretlab.errors import RegretlabError
from regretlab.play.close_gaps import EVEN_BANDS, density_ratios, narrowed
from regretlab.play.control import Control
from regretlab.play.kernels import Tilting, Totals, stream_key
from regretlab.play.leaping import step_then_leap
from regretlab.play.mixture import COARSE, FINE, Mixture, even_mixture
from regretlab.play.stepping import step

if TYPE_CHECKING:
    from regretlab_kernels.drivers.likelihood import RunTotals

_VALUES_IN_MEMORY = 2**22


class Sample(NamedTuple):
    """Runs that have been played, with all that their likelihood ratios need."""

    totals: Totals
    runs: "RunTotals"
    means: np.ndarray  # the true ones, shaped (run, arm) or (1, arm)
    mixture: Mixture  # the one that tilted runs were drawn from, or else the coarse one
    gap_ratios: Any  # for random means, the factor on that mixture's ratio
    even_gap_ratios: Any
    bands: Any
    work: np.ndarray  # of each run's leap

    def weights(self) -> np.ndarray:
        """The likelihood under the true means over that under the mixture, by horizon and run."""
        from regretlab_kernels.drivers.likelihood import mixed_ratios

        return 1 / (self.gap_ratios * mixed_ratios(self.mixture.tilts, self.runs))

    def even_ratios(self, cell: Cell, horizons: Sequence[int]) -> np.ndarray:
        """The likelihood ratio of the coarse and even mixture, which no pilot affects.

        It only divides the work between plain and tilted runs, and any division is unbiased. So a
        horizon can reuse the ratio of an earlier one that is within a factor of √2.
        """
        from regretlab_kernels.drivers.likelihood import mixed_ratios

        _, first, latest = np.unique(
            np.floor(2 * np.log2(horizons)), return_index=True, return_inverse=True
        )
        mixture = even_mixture(cell.instance, self.means, COARSE) if cell.tilted else self.mixture
        runs = self.runs._replace(pulls=self.runs.pulls[first], rewards=self.runs.rewards[first])
        return self.even_gap_ratios * mixed_ratios(mixture.tilts, runs)[latest]


def play_weighed(
    cell: Cell, runs: range, horizons: Sequence[int], control: Control
) -> tuple[Totals, dict[str, np.ndarray]]:
    """The runs' totals, and the columns by which plain and tilted runs are pooled."""
    totals, columns = [], []
    for sample in samples(cell, runs, horizons, control, "tilted" if cell.tilted else ""):
        totals.append(sample.totals)
        columns.append({"likelihood_ratio": sample.even_ratios(cell, horizons)})
        if cell.tilted:
            columns[-1]["weight"] = sample.weights()
            columns[-1]["rounds"] = sample.totals.pulls.sum(axis=2)
    joined = (np.concatenate(each, axis=-2) for each in zip(*totals, strict=True))
    by_name = {name: np.hstack([each[name] for each in columns]) for name in columns[0]}
    return Totals(*joined) if len(totals) > 1 else totals[0], by_name


def samples(
    cell: Cell, runs: range, horizons: Sequence[int], control: Control, purpose: str
) -> Iterator[Sample]:
    """Play the runs, as many at a time as fit in memory. `purpose` names their random streams."""
    per_arm = 128 if cell.tilted else 32  # about the rungs that each arm's totals take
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
            step_then_leap(cell, runs, horizons, share)  # If plain runs fail too, this raises.
            raise RegretlabError(
                f"{error}. This was in a tilted run, whose rewards are possible but very unlucky; "
                "to do without such runs, set tilted_runs = 0"
            ) from error


def _sample(
    cell: Cell, runs: range, horizons: Sequence[int], control: Control, purpose: str
) -> Sample:
    from regretlab_kernels.drivers.likelihood import RunTotals
    from regretlab_kernels.environments.tilted import ladder
    from regretlab_kernels.random.streams import mix

    instance, tilting, digits = cell.instance, Tilting(purpose), FINE if cell.tilted else COARSE
    keys: Any = stream_key(f"{purpose} tilts", cell.seed, instance, cell.policy)
    numbers: Any = np.arange(runs.start, runs.stop, dtype=np.uint64)
    for_gaps, for_tilts = (np.divide(mix(key, numbers), 2.0**64) for key in keys[:2])
    prior, shares = getattr(instance, "random", None), cell.preferences.bands
    shares = EVEN_BANDS if shares is None else shares
    if (fixed := instance.means_at(cell.horizons[-1])) is not None:
        means = np.array([fixed], float)
    else:
        means = step(cell, runs, [1], control, tilting=tilting).reports[0]
        if prior and cell.tilted:
            means = narrowed(prior, means, for_gaps, shares)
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
    played = RunTotals(len(runs), instance.size, digits, rungs, ladder_totals, *totals[:2])
    gap_ratios, bands = density_ratios(prior, means, shares) if prior else (1.0, 0)
    even = density_ratios(prior, means, EVEN_BANDS)[0] if prior else 1.0
    return Sample(totals, played, means, mixture, gap_ratios, even, bands, limit - left)
