"""A best-arm policy that writes down each moment at which it drops arms, for a trace."""

from regretlab_kernels.machine import Column, jitable
from regretlab_kernels.policies.best_arm import Review
from regretlab_kernels.protocol import Seat


def logged(review: Review) -> Review:
    """Its settings are the policy's own, the log, the first sample to log and a count of lines.

    Each line of the log has three rows: the arms' pulls, their rewards, and 1 for the live ones.
    """

    @jitable
    def logging(seat: Seat, live: Column, count: int, blocks: int, passes: int) -> tuple[int, int]:
        settings, log, first, written = seat.settings
        own = Seat(*seat[:3], settings, *seat[4:])
        left, block = review(own, live, count, blocks, passes)
        arms, line = seat.arms, 3 * seat.arms * written[0]
        if left < count and line < len(log):
            samples = 0.0
            for k in range(arms):
                log[line + k], log[line + arms + k] = seat.pulls[k], seat.rewards[k]
                samples += seat.pulls[k]
            if samples >= first:
                for place in range(left):
                    log[line + 2 * arms + live[place]] = 1.0
                written[0] += 1
        return left, block

    return logging
