"""Policies, reward families and environments, and the compiled loops that play them.

Importing this file alone does not import Numba.
"""

# This is raised whenever shared code, such as a random stream, changes seeded rows.
VERSION = 3

# Indices into the array of signals that a kernel shares with the thread that watches it.
ABANDON, FRACTION_DONE = 0, 1

# The extra records of a checkpoint. Changing means keep the first two, and a trace the others.
REGRET, OPTIMAL_PULLS, TOLD_PULLS, TOLD_REWARDS, RESTARTS = EXTRAS = range(5)
