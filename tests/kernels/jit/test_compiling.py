"""The disk cache, in fresh processes on a copy of the kernels."""

import contextlib
import gc
import importlib
import inspect
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import regretlab_kernels
from regretlab.catalogue import POLICIES
from regretlab_kernels.families.bernoulli import Bernoulli
from regretlab_kernels.jit import caching, internals
from regretlab_kernels.jit.compiling import KERNEL, Kernel

PLAY = """
from numba.core import event
from tests.kernels.harness import cell_of, totals_of
with event.install_recorder("numba:compile") as compiles:
    found = totals_of(cell_of("fixed-arm", {"kind": "bernoulli", "means": [1, 0]}, [10]))
print(found.rewards[0, 0, 0], "compiled" if compiles.buffer else "cached")
"""


@pytest.fixture
def start(tmp_path):
    source = Path(regretlab_kernels.__file__).parent
    shutil.copytree(source, tmp_path / source.name, ignore=shutil.ignore_patterns("__pycache__"))
    path = os.pathsep.join([str(tmp_path), *sys.path])

    def start(count=1, **variables):
        options = {"env": os.environ | {"PYTHONPATH": path} | variables, "stdout": subprocess.PIPE}
        started = [subprocess.Popen([sys.executable, "-c", PLAY], **options) for _ in range(count)]
        return {process.communicate()[0].decode().strip() for process in started}

    return start


def edit(folder, file, old, new):
    path = folder / "regretlab_kernels" / file
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_only_an_edit_to_code_that_the_kernel_uses_compiles_it_again(start, tmp_path):
    assert start() == {"10.0 compiled"}
    for file in ("drivers/step.py", "families/bernoulli.py", "jit/internals.py"):
        edit(tmp_path, file, '"""', '# A comment.\n\n"""Reworded. ')
    edit(tmp_path, "policies/schedules.py", '    """', '    """Reworded. ')
    edit(tmp_path, "policies/ucb.py", "sqrt(", "sqrt(2 * ")
    edit(tmp_path, "families/poisson.py", "\nclass ", "\nUNUSED = 1\nclass ")
    assert start() == {"10.0 cached"}
    edit(tmp_path, "families/bernoulli.py", "1.0, 0.0)", "0.25, 0.0)")
    assert start() == {"2.5 compiled"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ucb1", "policies/ucb.py forms/index.py random/streams.py numerics/elementary.py"),
        ("kl-ucb", "policies/kl_ucb.py forms/kl_screen.py"),
        ("bayes-ucb", "policies/bayes_ucb.py policies/thompson.py"),
    ],
)
def test_a_policy_depends_on_its_formula_its_variants_and_their_imports(name, expected):
    files = caching.files_used(POLICIES[name].declared.for_family(Bernoulli))
    found = {"/".join(path.parts[-2:]) for path in files}
    assert found >= set(expected.split())
    assert "policies/exp3.py" not in found


def test_the_kernels_import_each_other_by_absolute_names_which_the_cache_follows():
    for path in Path(regretlab_kernels.__file__).parent.rglob("*.py"):
        assert not re.search(r"^\s*from \.", path.read_text(), re.MULTILINE), path


def test_a_process_whose_files_were_edited_under_it_shares_no_kernel(tmp_path, monkeypatch):
    (path := tmp_path / "edited.py").write_text("def formula(): return 1")
    monkeypatch.syspath_prepend(tmp_path)
    formula = importlib.import_module("edited").formula
    before = caching.code_digest(formula)
    path.write_text("def formula(): return 2")
    meanwhile = caching.code_digest(formula)
    monkeypatch.delitem(caching._first_read, path)  # as in the next process
    assert len({before, meanwhile, caching.code_digest(formula)}) == 3


@pytest.mark.long
def test_a_damaged_cache_is_compiled_afresh(start, tmp_path):
    start()
    for pattern in ("*.nbc", "*.nbi"):
        (path,) = tmp_path.rglob(pattern)
        path.write_bytes(path.read_bytes()[:60])
        assert start() == {"10.0 compiled"}
    assert start() == {"10.0 cached"}


def test_with_nowhere_to_write_it_still_plays(start, tmp_path):
    (tmp_path / "regretlab_kernels/jit/__pycache__").touch()  # a file, which stops root too
    nowhere = str(tmp_path / "regretlab_kernels/jit/__pycache__/cache")
    assert start(XDG_CACHE_HOME=nowhere, HOME=nowhere) == {"10.0 compiled"}


SHARE_A_FUNCTION = """
import numba, numpy as np
from regretlab_kernels.random.normal import normal
from regretlab_kernels.jit import cached_kernel, flat, jitable

@jitable
def fill(given):
    out, stream = flat(given)
    for place in range(len(out)):
        out[place] = normal(stream) + normal(stream)

ours, theirs = ((np.zeros(10_000), np.arange(1, 5, dtype=np.uint64)) for _ in range(2))
cached_kernel(lambda given: fill(given), "a test", [fill])(*ours)
numba.njit(lambda given: fill(given))(theirs)
print((ours[0] == theirs[0]).all())
"""


def test_ordinary_numba_code_can_use_a_function_that_a_kernel_has_compiled(tmp_path):
    (tmp_path / "both.py").write_text(SHARE_A_FUNCTION)
    done = subprocess.run([sys.executable, tmp_path / "both.py"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "True\n")


def test_fastmath_in_the_users_own_numba_code_never_reaches_a_kernel():
    def kernel_code():
        kernel = numba.njit(**KERNEL)(lambda x, y: max(x, y))
        kernel(1.0, 2.0)
        return kernel.inspect_llvm(kernel.signatures[0])

    kernel_code()
    hasty = numba.njit(fastmath=True)(lambda x, y: max(x, y))
    hasty(1.0, 2.0)
    assert " fast " in hasty.inspect_llvm(hasty.signatures[0])
    assert " fast " not in kernel_code()


def test_every_private_method_that_is_overridden_still_exists_in_numba():
    added = {"set_env"}  # Numba calls this on `library.codegen`, which is a library of ours.
    overrides = [
        (cls.__name__, name, any(name in vars(base) for base in cls.__mro__[1:]))
        for cls in vars(internals).values()
        if isinstance(cls, type) and cls.__module__ == internals.__name__
        for name, member in vars(cls).items()
        if inspect.isfunction(member) or isinstance(member, property)
        if not name.startswith("__annotate")  # Python adds this itself, from 3.14 on.
    ]
    assert len(overrides) > 15
    assert {name for _, name, found in overrides if not found} == added
    assert hasattr(numba.core.codegen.JITCPUCodegen, "set_env")


@pytest.mark.parametrize("collecting", [True, False])
@pytest.mark.parametrize("argument", [1, None], ids=["compiles", "does not compile"])
def test_compiling_leaves_the_garbage_collector_as_it_was(collecting, argument):
    kernel = Kernel(numba.njit(lambda arguments: arguments[0] + 1), None)
    if not collecting:
        gc.disable()
    try:
        with contextlib.suppress(numba.TypingError):
            kernel(argument)
        assert gc.isenabled() == collecting
    finally:
        gc.enable()
