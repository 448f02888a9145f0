"""Code libraries that link and optimise a kernel once, as a whole.

Left alone, Numba optimises every inner function and makes machine code for it, with all that it
calls linked in, and then does so again for its caller, which triples the compile time.
"""

from collections.abc import Iterator
from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary


class Part(JITCodeLibrary):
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


class Whole(JITCodeLibrary):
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
    for callee in sorted(_needed_by(library, set()), key=lambda each: not isinstance(each, Part)):
        library._reload_init.update(callee._reload_init)
        code = (
            callee._final_module if isinstance(callee, Part) else callee._get_module_for_linking()
        )
        module.link_in(code, preserve=True)


def _needed_by(library: Any, seen: set[Any]) -> Iterator[Any]:
    for callee in library._linking_libraries:
        if callee not in seen:
            seen.add(callee)
            yield callee
            if isinstance(callee, Part):
                yield from _needed_by(callee, seen)
