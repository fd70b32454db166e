"""Have LLVM make machine code for this processor. Like ``lanes.py``, this is only plumbing."""

import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from llvmlite import binding as llvm

from reroll.storage import write_whole

PROCESSOR, FEATURES = llvm.get_host_cpu_name(), ""
with suppress(RuntimeError):  # On some systems LLVM knows only the processor's name.
    FEATURES = llvm.get_host_cpu_features().flatten()


def register_lanes() -> int:
    """Return how many floats fit in one vector register of this processor."""
    return 16 if "+avx512f" in FEATURES else 8 if "+avx" in FEATURES else 4


def machine_code(name: str, take_notes: Callable[[], Any]) -> Any:
    """Return an engine that holds the code of the module that ``take_notes`` returns.

    On Linux, a build's chapters share their code in a temporary folder, under its ``name``.
    """
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    machine = target.create_target_machine(PROCESSOR, FEATURES, opt=1, jit=True)
    folder = sys.platform == "linux" and os.environ.get("REROLL_SIDE_BY_SIDE")
    shared = Path(folder, f".{hashlib.sha256(name.encode()).hexdigest()}.o") if folder else None
    if shared and shared.exists():
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        engine.add_object_file(str(shared))
    else:
        engine = llvm.create_mcjit_compiler(_optimised(take_notes(), machine), machine)
        if shared:
            engine.set_object_cache(lambda _, code: write_whole(shared, code))
    engine.finalize_object()
    return engine


def _optimised(notes: Any, machine: Any) -> Any:
    notes.triple, notes.data_layout = machine.triple, str(machine.target_data)
    module = llvm.parse_assembly(str(notes))
    passes = llvm.create_new_module_pass_manager()  # More would take longer, and gain nothing.
    for name in "sroa", "instruction_combine", "simplify_cfg", "loop_rotate":
        getattr(passes, f"add_{name}_pass")()
    passes.run(module, llvm.create_pass_builder(machine, llvm.PipelineTuningOptions()))
    return module
