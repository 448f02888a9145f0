import gc
import os
import re
import signal

import pytest
from hypothesis import settings

from regretlab.running import compiling

compiling.MOST_PROCESSES = 1  # The tests already keep every core busy.

# A shell's background jobs ignore Ctrl-C, and the tests that send it would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Compiling makes many objects that stay alive, and searching them for garbage would take long.
gc.set_threshold(500_000)

# Seeded, so that a failure repeats. There is no deadline, since a first example may compile.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=3000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))

OTHER_FAMILIES = {"exponential", "poisson", "sigmas", "beta", "student-t"}
PLAYING_OTHER_FAMILIES = ("test_leaping.py", "test_figures.py")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Each pair of a policy and a family takes seconds to compile. So a test over such pairs is
    quick for every policy on Bernoulli arms, for two on Gaussian arms, and for few on the others.
    """
    for item in items:
        given = item.callspec.params if hasattr(item, "callspec") else {}
        policy = given.get("policy", given.get("name"))
        policy = policy if isinstance(policy, dict) else {"name": policy or "ucb1"}
        kind = given.get("kind")
        has_option = policy.keys() & {"initial", "step_size", "prior_sd"}
        if kind == "gaussian" and policy["name"] not in ("ucb1", "thompson") and not has_option:
            item.add_marker("long")
        parts = re.split(r"[\[\]]|-(?!t\b)", item.name)
        if OTHER_FAMILIES.intersection(parts) and item.path.name in PLAYING_OTHER_FAMILIES:
            item.add_marker("long")


def pytest_sessionfinish():
    """pytest's last garbage collection would take so long that xdist interrupts the worker."""
    gc.freeze()
