"""From a task to its rows: the only part of the engine that calls the kernels."""
