"""Every use of Numba's private API. A test fails if Numba renames a method that is overridden here.

Three things need it:

- Linking a kernel once. Numba would optimise each inner function and make machine code for it, and
  then do so again for every caller, which triples the time to compile.
- Caching a kernel that is built from closures, whose cache key would differ in every process.
- Naming the line at which a user's function raised an error.
"""

import contextlib
import ctypes
import functools
import pickle
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar

import llvmlite.binding as llvm
from numba import types
from numba.core import callconv, cgutils, errors, lowering, typed_passes
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import register_pass
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AttributeTemplate
from numba.np.random.generator_core import NumPyRandomGeneratorTypeModel

__all__ = [
    "AttributeTemplate",
    "Conversion",
    "NumPyRandomGeneratorTypeModel",
    "cgutils",
    "errors",
    "global_compiler_lock",
]


def processor() -> tuple[str, str, str]:
    """The architecture, name and features of the CPU that Numba compiles for."""
    return cpu_target.target_context.codegen().magic_tuple()


def call_compiled(
    context: Any, builder: Any, function: Callable[..., Any], signature: Any, values: list[Any]
) -> Any:
    """Emit a call to a Python function that cannot fail, from code that has no way to raise."""
    compiled = context.compile_subroutine(builder, function, signature)
    return context.call_internal_no_propagate(builder, compiled.fndesc, signature, values)[1]


class _FunctionLibrary(JITCodeLibrary):
    """One function's LLVM code. It is not optimised, and it gets no machine code of its own."""

    environment: tuple[str, Any]

    @property
    def codegen(self) -> Any:
        """Numba asks for this only to call `set_env`, which has to wait for the machine code."""
        return self

    def set_env(self, name: str, environment: Any) -> None:
        self.environment = name, environment

    def _optimize_functions(self, module: Any) -> None: ...

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """Ordinary Numba code expects a library to include the functions that it calls."""
        module = self._final_module.clone()
        _link_callees(self, module)
        for function in module.functions:
            if function.linkage == llvm.Linkage.external and not function.is_declaration:
                function.linkage = llvm.Linkage.linkonce_odr
        return module


class _OutlinedLibrary(_FunctionLibrary):
    def add_ir_module(self, module: Any) -> None:
        """Allow calls. Numba's own flag for that would compile every callee a second time."""
        for function in module.functions:
            function.attributes.discard("alwaysinline")
        super().add_ir_module(module)


class _KernelLibrary(JITCodeLibrary):
    """A kernel with all the functions that it calls, optimised together."""

    def _optimize_functions(self, module: Any) -> None: ...

    def finalize(self) -> None:
        self._own = {function.name for function in self.get_defined_functions()}
        callees = _link_callees(self, self._final_module)
        self._linking_libraries.clear()
        super().finalize()
        for callee in callees:
            if isinstance(callee, _FunctionLibrary):
                self.codegen.set_env(*callee.environment)

    def _optimize_final_module(self) -> None:
        # The optimiser may rearrange an inner function's arguments. Unless the function is private,
        # the JIT would still link later code to it by name.
        for function in self.get_defined_functions():
            if function.name not in self._own:
                function.linkage = llvm.Linkage.private
        # Loops over arms are short or already vectors, so unrolling them only costs compile time.
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        options.loop_unrolling = options.loop_vectorization = options.loop_interleaving = False
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


def _link_callees(library: Any, module: Any) -> list[Any]:
    # Numba's own libraries come last, because the linker drops code that nothing calls yet.
    callees = sorted(_callees(library, set()), key=lambda c: not isinstance(c, _FunctionLibrary))
    for callee in callees:
        library._reload_init.update(callee._reload_init)
        ours = isinstance(callee, _FunctionLibrary)
        code = callee._final_module if ours else callee._get_module_for_linking()
        module.link_in(code, preserve=True)
    return callees


def _callees(library: Any, seen: set[Any]) -> Iterator[Any]:
    for callee in library._linking_libraries:
        if callee not in seen:
            seen.add(callee)
            yield callee
            if isinstance(callee, _FunctionLibrary):
                yield from _callees(callee, seen)


class FunctionCompiler(Compiler):
    """Numba's own pipeline, for a function that only compiled code calls."""

    library_class: ClassVar[type] = _FunctionLibrary

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = self.library_class(self.state.targetctx.codegen(), "regretlab")
        self.state.library.enable_object_caching()


class OutlinedCompiler(FunctionCompiler):
    library_class = _OutlinedLibrary


class KernelCompiler(FunctionCompiler):
    library_class = _KernelLibrary


def is_compiling() -> bool:
    """Whether any thread is in Numba's compiler."""
    if not global_compiler_lock._lock.acquire(blocking=False):
        return True
    global_compiler_lock._lock.release()
    return False


class _CacheByName(FunctionCache):
    def __init__(self, function: Any) -> None:
        """Numba would tie the cache to the text of the function's file, comments included."""
        super().__init__(processor)  # Any function of this file selects the same folder.
        self._cache_file = IndexDataCacheFile(self.cache_path, function.__qualname__, None)

    def _index_key(self, signature: Any, _: Any) -> str:
        """Numba would add a pickle of the closure, which differs from process to process."""
        return str(signature)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it needs to compile, which doubles a warm start."""
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except (EOFError, pickle.UnpicklingError):  # The file was cut short.
            self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # It holds the address of a large array.
            return
        with contextlib.suppress(OSError):  # On a full disk, the next start compiles again.
            super().save_overload(signature, compiled)


def cache_by_name(kernel: Any) -> Path | None:
    """Cache a kernel on disk under its function's name, if possible. Returns its index file."""
    if cache_folder() is None:
        return None
    kernel._cache = _CacheByName(kernel.py_func)
    return Path(kernel._cache._cache_file._index_path)


@functools.cache
def cache_folder() -> Path | None:
    """Where kernels are cached, or None if no cache folder is writable."""
    try:
        return Path(FunctionCache(processor).cache_path)
    except RuntimeError:
        return None


_FAILED_LINE, _failed_line = "regretlab_failed_line", ctypes.c_char_p()
llvm.add_symbol(_FAILED_LINE, ctypes.addressof(_failed_line))


def last_failed_line() -> tuple[str, int]:
    """The file and line at which a user's function last raised an error, if any has."""
    file, _, line = (_failed_line.value or b":0").decode().rpartition(":")
    return file, int(line)


class _LineRecordingConvention(callconv.CPUCallConv):
    """Numba's errors carry no line, so a function stores its line before it returns an error."""

    def _return_errcode_raw(self, builder: Any, code: Any) -> None:
        failing = code is not callconv.RETCODE_OK and code is not callconv.RETCODE_NONE
        if failing and (line := getattr(builder, "users_line", None)):
            text = self.context.insert_const_string(builder.module, line)
            variable = builder.module.globals.get(_FAILED_LINE)
            variable = variable or cgutils.add_global_variable(
                builder.module, text.type, _FAILED_LINE
            )
            builder.store(text, variable)
        super()._return_errcode_raw(builder, code)


class _LineRecordingLower(lowering.Lower):
    def init(self) -> None:
        super().init()
        # Numba gives each function a copy of the context, so no other function is affected.
        members = {"call_conv": property(_LineRecordingConvention)}
        self.context.__class__ = type("LineRecordingContext", (type(self.context),), members)

    def lower_inst(self, inst: Any) -> None:
        value: Any = getattr(inst, "value", None)
        operation = getattr(value, "op", None)
        if operation == "getattr" and isinstance(
            self.typeof(inst.target.name), types.NumpyFlatType
        ):
            raise errors.TypingError(
                "the bounds of .flat cannot be checked; use .ravel()", inst.loc
            )
        # An error inside another of the user's functions has already recorded its own line.
        inner = operation == "call" and _is_users(self.typeof(value.func.name))
        self.builder.users_line = None if inner else f"{inst.loc.filename}:{inst.loc.line}"
        super().lower_inst(inst)


def _is_users(callee: Any) -> bool:
    function = getattr(callee, "typing_key", None)
    if isinstance(callee, types.BoundFunction) and isinstance(function, tuple):
        function = getattr(getattr(callee.this, "cls", None), function[1], None)
    options = getattr(function, "jit_options", {})
    return options.get("pipeline_class") is UserCodeCompiler


@register_pass(mutates_CFG=True, analysis_only=False)
class _LineRecordingLowering(typed_passes.NativeLowering):
    _name = "line_recording_lowering"
    lowering_class = _LineRecordingLower


class UserCodeCompiler(FunctionCompiler):
    """For a user's function. `faults` collects the errors of compiling, innermost first."""

    faults: ClassVar[list[tuple[Exception, Any]]] = []  # each with the code that was compiled

    def define_pipelines(self) -> list[Any]:
        (manager,) = super().define_pipelines()
        manager.passes = [
            (_LineRecordingLowering if each is typed_passes.NativeLowering else each, text)
            for each, text in manager.passes
        ]
        manager.finalize()
        return [manager]

    def compile_extra(self, func: Any) -> Any:
        try:
            return super().compile_extra(func)
        except Exception as fault:  # Numba's errors have no common class.
            self.faults.append((fault, func.__code__))
            raise errors.TypingError(str(fault)) from None
