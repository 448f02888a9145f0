"""The largest sweep that is accepted. The limits on arms and rounds belong to the kernels."""

MAX_CELLS = 100_000
MAX_RUNS = 10**10
MAX_TILTED_RUNS = 10**6  # The tail plot holds them in memory.
MAX_HORIZONS = 10_000
MAX_LABEL = 200
MAX_FILE_BYTES = 50 * 10**6

# Within the limits above, these products could still exceed any memory.
MAX_CELL_HORIZONS = 10**7  # The manifest lists each cell's horizons.
MAX_CELL_ARMS = 10**8
MAX_ARM_HORIZONS = 10**7  # One run's rows must fit in a task.
