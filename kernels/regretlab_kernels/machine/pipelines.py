"""Compiler pipelines that link and optimise a kernel once, as a whole.

Left alone, Numba optimises every inner function and makes machine code for it, with all that it
calls linked in, and then does so again for its caller, which triples the compile time.
"""

import gc
from collections.abc import Iterator
from typing import Any, ClassVar

import llvmlite.binding as llvm
from numba.core import ir, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions

from regretlab_kernels.machine.lowering import LeanLower, OutlinedLower, Remembering, pass_of

# What plain arithmetic has no use for: closures, `with`, array expressions and unrolling.
_IDLE_PASSES = {
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.InlineOverloads,
    typed_passes.NopythonRewrites,
}


class _Part(JITCodeLibrary):
    """One function's code, kept as Numba wrote it."""

    def _optimize_functions(self, module: Any) -> None: ...

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """For a caller that is no kernel, and so expects the part's own callees in it."""
        module = self._final_module.clone()
        _link_callees(self, module)
        for function in module.functions:
            if function.linkage == llvm.Linkage.external and not function.is_declaration:
                function.linkage = llvm.Linkage.linkonce_odr
        return module


class _Whole(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None: ...

    def finalize(self) -> None:
        self._own = {function.name for function in self.get_defined_functions()}
        _link_callees(self, self._final_module)
        self._linking_libraries.clear()
        super().finalize()

    def _optimize_final_module(self) -> None:
        # The JIT would offer even an internal function, its arguments rearranged by the optimiser,
        # to later code that has one of the same name.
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


def _link_callees(library: Any, module: Any) -> None:
    # Numba's own libraries come last, since the linker drops what nothing calls yet.
    for callee in sorted(_needed_by(library, set()), key=lambda each: not isinstance(each, _Part)):
        library._reload_init.update(callee._reload_init)
        code = (
            callee._final_module if isinstance(callee, _Part) else callee._get_module_for_linking()
        )
        module.link_in(code, preserve=True)


def _needed_by(library: Any, seen: set[Any]) -> Iterator[Any]:
    for callee in library._linking_libraries:
        if callee not in seen:
            seen.add(callee)
            yield callee
            if isinstance(callee, _Part):
                yield from _needed_by(callee, seen)


@register_pass(mutates_CFG=False, analysis_only=False)
class _ClassFlags(FunctionPass):
    """A bool on an argument's class is a constant, so the branch not taken is never compiled."""

    _name = "class_flags"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        body = state.func_ir
        classes = [getattr(kind, "instance_class", None) for kind in state.args]
        class_of = dict(zip(body.arg_names, classes, strict=True))
        for block in body.blocks.values():
            for statement in block.find_insts(ir.Assign):
                if getattr(read := statement.value, "op", None) == "getattr":
                    flag = getattr(class_of.get(read.value.name), read.attr, None)
                    if isinstance(flag, bool):
                        statement.value = ir.Const(flag, statement.loc)
        body._definitions = build_definitions(body.blocks)
        return True


class _Staged(Compiler):
    lean = True  # no flag of its caller's changes what a call in it means
    # What stands in for each of Numba's passes. None leaves it out.
    changes: ClassVar[dict[type, type | None]] = dict.fromkeys(_IDLE_PASSES) | {
        untyped_passes.RewriteSemanticConstants: _ClassFlags,
        typed_passes.NativeLowering: pass_of(LeanLower),
    }

    def define_pipelines(self) -> list[Any]:
        (manager,) = super().define_pipelines()
        stages = [(self.changes.get(stage, stage), text) for stage, text in manager.passes]
        manager.passes = [(stage, text) for stage, text in stages if stage]
        manager.finalize()
        if self.lean:
            self.state.typingctx = Remembering(self.state.typingctx)
        return [manager]


class PartCompiler(_Staged):
    """For plain arithmetic that only kernels call."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        target = self.state.targetctx = self.state.targetctx.subtarget()
        target.get_executable = lambda *_: [].clear  # Numba needs some built-in as a unique key
        target.get_env_manager = lambda *_, **__: None  # a part has no Python environment
        self.state.library = _Part(target.codegen(), "part")


class OutlinedCompiler(PartCompiler):
    changes = PartCompiler.changes | {typed_passes.NativeLowering: pass_of(OutlinedLower)}


class GeneralCompiler(PartCompiler):
    """For a part that may use all of the Python that Numba knows."""

    lean = False
    changes: ClassVar = {}


class KernelCompiler(_Staged):
    busy = False  # Numba compiles one kernel at a time

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _Whole(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()

    def compile_extra(self, func: Any) -> Any:
        """Nearly all that a compile makes lives to its end, so looking for garbage is wasted."""
        collecting, KernelCompiler.busy = gc.isenabled(), True
        gc.disable()
        try:
            return super().compile_extra(func)
        finally:
            KernelCompiler.busy = False
            if collecting:
                gc.enable()
