"""A quicker way through Numba's compiler, for functions that allocate nothing.

Numba optimises each function in full and makes its machine code. Each caller then takes a copy of
it, and does all that again. So a *helper*, which nothing calls by its address, is only tidied here.

These classes only leave steps out: a pass or a method that Numba renames is simply run again.
"""

from typing import Any

from llvmlite import binding
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

BLOCK = types.float64[:, ::1]
DATA = (types.float64[::1], types.int64[::1])
# These serve closures, array expressions and other things that routines do without.
_NEEDLESS_PASSES = {
    "inline_closure_likes",
    "make_function_op_code_to_jit_function",
    "nopython_rewrites",
    "with_lifting",
    "literal_unroll",
    "find_literally",
    "LiteralPropagation",
    "inline_overloads",
}


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """Numba's first round thins out reference counts, of which there are none."""
        module.data_layout = str(self.codegen.target_data)


class _HelperLibrary(_Library):
    def _optimize_final_module(self) -> None:
        """Set the copy for callers aside, and leave nothing to make machine code of."""
        module, passes = self._final_module, binding.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.add_global_dead_code_eliminate_pass()  # a stray address would prevent caching
        passes.run(module, self.codegen._pass_builder())
        self._shared_module = module.clone()
        for shared, own in zip(self._shared_module.functions, module.functions, strict=True):
            if not own.is_declaration:
                own.linkage = binding.Linkage.available_externally
                if shared.linkage == binding.Linkage.external:
                    shared.linkage = binding.Linkage.linkonce_odr


class RoutineCompiler(Compiler):  # type: ignore[misc]
    """A helper has no wrapper for Python, and not the arguments of a `Routine`."""

    def define_pipelines(self) -> Any:
        """Numba's passes, less the needless ones."""
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [p for p in pipeline.passes if p[0].name() not in _NEEDLESS_PASSES]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        """Numba's entry point."""
        state, kinds = self.state, tuple(self.state.args)
        addressed = kinds == (BLOCK,) * (len(kinds) - len(DATA)) + DATA
        library = _HelperLibrary if state.flags.no_cpython_wrapper and not addressed else _Library
        state.library = library(state.targetctx.codegen(), function.__qualname__)
        state.library.enable_object_caching()
        return super().compile_extra(function)
