"""Which arms are candidates in a round, if each is one with its own chance, independently.

The arms are taken in sections, and each section's chance to have a candidate is stored. So a search
passes over most arms without reading them.
"""

from regretlab_kernels.declarations import PerArmForLeaping
from regretlab_kernels.jit import jitable
from regretlab_kernels.leap.bandit import Leaping

ARMS_IN_SECTION = 32  # a power of two


class Candidates(Leaping):
    chances: PerArmForLeaping
    section_chances: PerArmForLeaping  # Each is stored at its section's first arm.

    def update_section(self, arm: int) -> None:
        size, chance = ARMS_IN_SECTION, 0.0
        first = arm & -size
        for k in range(first, min(first + size, self.arms)):
            chance = _either(chance, self.chances[k])
        self.section_chances[first] = chance

    def update_all_sections(self) -> None:
        for first in range(0, self.arms, ARMS_IN_SECTION):
            self.update_section(first)

    def chance_of_any(self) -> float:
        chance, first = 0.0, 0
        while first < self.arms:
            chance = _either(chance, self.section_chances[first])
            first += ARMS_IN_SECTION
        return chance

    def next_candidate(self, k: int, u: float) -> int:
        """The first candidate from arm k on, given a uniform u. If there is none, at least K."""
        size, so_far = ARMS_IN_SECTION, 0.0
        while k < self.arms:
            if k & (size - 1) == 0 and u >= _either(so_far, self.section_chances[k]):
                so_far, k = _either(so_far, self.section_chances[k]), k + size
            elif u >= _either(so_far, self.chances[k]):
                so_far, k = _either(so_far, self.chances[k]), k + 1
            else:
                break
        return k


@jitable
def _either(chance: float, other: float) -> float:
    """The chance of at least one of two independent events. This form is precise for rare ones."""
    return chance + other * (1 - chance)
