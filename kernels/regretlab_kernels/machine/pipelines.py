"""The compilers: one for a kernel, and one for each kind of part that is compiled into it."""

import gc
from typing import Any, ClassVar

from numba.core import typed_passes, untyped_passes
from numba.core.compiler import Compiler

from regretlab_kernels.machine.linking import Part, Whole
from regretlab_kernels.machine.passes import (
    ClassFlags,
    LeanLower,
    OutlinedLower,
    Remembering,
    pass_of,
)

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


class _Staged(Compiler):
    remembers = True  # whether it may reuse a call's types, which needs flags that never vary
    # What stands in for each of Numba's passes. None leaves it out.
    changes: ClassVar[dict[type, type | None]] = dict.fromkeys(_IDLE_PASSES) | {
        untyped_passes.RewriteSemanticConstants: ClassFlags,
        typed_passes.NativeLowering: pass_of(LeanLower),
    }

    def define_pipelines(self) -> list[Any]:
        (manager,) = super().define_pipelines()
        stages = [(self.changes.get(stage, stage), text) for stage, text in manager.passes]
        manager.passes = [(stage, text) for stage, text in stages if stage]
        manager.finalize()
        if self.remembers:
            self.state.typingctx = Remembering(self.state.typingctx)
        return [manager]


class PartCompiler(_Staged):
    """For plain arithmetic that only kernels call."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        target = self.state.targetctx = self.state.targetctx.subtarget()
        target.get_executable = lambda *_: [].clear  # Numba needs some built-in as a unique key
        target.get_env_manager = lambda *_, **__: None  # a part has no Python environment
        self.state.library = Part(target.codegen(), "part")


class OutlinedCompiler(PartCompiler):
    changes = PartCompiler.changes | {typed_passes.NativeLowering: pass_of(OutlinedLower)}


class GeneralCompiler(PartCompiler):
    """For a part that may use all of the Python that Numba knows."""

    remembers = False
    changes: ClassVar = {}


class KernelCompiler(_Staged):
    busy = False  # Numba compiles one kernel at a time

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = Whole(self.state.targetctx.codegen(), "kernel")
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
