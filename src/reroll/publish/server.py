"""A process that gives each chapter a fresh Jupyter kernel, with the slow imports already done."""

import importlib
import json
import os
import sys
import threading

import psutil

FORKS = sys.platform == "linux"  # Elsewhere a fork is not safe, and a server is one kernel.
SLOW_IMPORTS = (
    "seaborn",
    "scipy.stats",
    "llvmlite.binding",
    "sklearn.linear_model",
    "ipykernel.debugger",
)


def serve() -> None:
    """Become a kernel and print its address. When it has been killed, offer the next one."""
    from ipykernel.kernelapp import IPKernelApp

    build, pipe = psutil.Process(int(sys.argv[1])), os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for name in SLOW_IMPORTS if FORKS else ():
        importlib.import_module(name)
    while FORKS and (kernel := os.fork()):
        if os.waitstatus_to_exitcode(os.waitpid(kernel, 0)[1]) >= 0:
            return

    def leave_with_the_build() -> None:
        build.wait()
        os._exit(0)

    threading.Thread(target=leave_with_the_build, daemon=True).start()
    app = IPKernelApp.instance()
    app.initialize(["-f", os.path.abspath(f".{os.getpid()}.json"), "--HistoryManager.enabled=0"])
    print(json.dumps([os.getpid(), app.connection_file]), file=pipe, flush=True)
    app.start()


def print_modules() -> None:
    """Print the files of the modules that a chapter has imported. Its kernel runs this last."""
    modules = [module for name, module in sys.modules.items() if name.split(".")[0] == "reroll"]
    print(json.dumps([module.__file__ for module in modules]))
