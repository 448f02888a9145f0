"""The compiled half of regretlab. Importing this file alone does not import Numba."""

# Raised whenever shared machinery, such as a random stream, changes seeded rows.
VERSION = 2

# Places in the array of signals that a kernel shares with the thread that watches it.
ABANDON, FRACTION_DONE = 0, 1
