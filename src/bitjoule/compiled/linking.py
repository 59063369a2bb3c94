"""Whole-program compilation, which makes the first run about three times shorter.

Numba optimises and emits machine code for every function together with all that it calls, so a
kernel at depth six is compiled six times. Here inner functions stay as LLVM modules, and the
entry point links and compiles them once. This reaches into Numba, so jit.py uses it only on
the versions that it was tested on.
"""

import gc
from typing import Any, ClassVar

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typed_passes import NopythonRewrites
from numba.core.untyped_passes import WithLifting

_NEEDLESS = (NopythonRewrites, WithLifting)  # kernels have no array expressions, and no `with`


class _InnerLibrary(JITCodeLibrary):
    """Never becomes machine code of its own."""

    def finalize(self) -> None:
        self._finalized = True

    def _optimize_functions(self, module: Any) -> None:
        """Only the passes that shrink it most, since the entry point runs them all."""
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        tuning = llvm.create_pipeline_tuning_options(speed_level=0)
        passes.run(module, llvm.create_pass_builder(self._codegen._tm, tuning))

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        return self if self._finalized else self._codegen

    def set_env(self, *_: Any) -> None:
        """Numba asks `codegen` to write into the machine code, of which there is none."""


class _EntryLibrary(JITCodeLibrary):
    def finalize(self) -> None:
        callees_first: dict[Any, None] = {}

        def visit(library: Any) -> None:
            for callee in library._linking_libraries:
                if callee not in callees_first:
                    if isinstance(callee, _InnerLibrary):
                        visit(callee)
                    callees_first[callee] = None

        visit(self)
        # The linker drops a function that nothing refers to yet, so callers go first.
        self._linking_libraries = list(reversed(callees_first))
        super().finalize()

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"  # lets LLVM drop the arguments that go unused
        # Hot loops are vectorised by hand, and the rest too short to gain from it.
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization = tuning.loop_unrolling = tuning.slp_vectorization = False
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _LinkingCompiler(Compiler):
    LIBRARY: ClassVar[type]

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [each for each in pipeline.passes if each[0] not in _NEEDLESS]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, func: Any) -> Any:
        self.state.library = self.LIBRARY(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)


class InnerCompiler(_LinkingCompiler):
    LIBRARY = _InnerLibrary


class EntryCompiler(_LinkingCompiler):
    LIBRARY = _EntryLibrary

    def compile_extra(self, func: Any) -> Any:
        """Collecting garbage among the compiler's many objects would take a sixth of the time."""
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(func)
        finally:
            if collecting:
                gc.enable()
