"""A process that gives each chapter a fresh Jupyter kernel, with the slow imports already done."""

import gc
import importlib
import json
import os
import signal
import sys
import threading

import psutil

from reroll.startup import hurry

FORKS = sys.platform == "linux"  # Elsewhere a fork is not safe, and a server is one kernel.
SLOW_IMPORTS = (
    "seaborn", "matplotlib.backends.backend_agg", "scipy.stats",
    "sklearn.datasets", "sklearn.linear_model", "sklearn.model_selection", "llvmlite.binding",
    "ipykernel.debugger",
)  # fmt: skip


def serve() -> None:
    """For each line of input, start a kernel and print its address."""
    hurry()
    from ipykernel.kernelapp import IPKernelApp

    build, pipe = psutil.Process(int(sys.argv[1])), os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for name in SLOW_IMPORTS if FORKS else ():
        importlib.import_module(name)
    gc.freeze()
    if sys.platform == "linux" and FORKS:
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # A kernel that has ended leaves no trace.
        if all(os.fork() for _ in sys.stdin):
            return
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def leave_with_the_build() -> None:
        build.wait()
        os._exit(0)

    threading.Thread(target=leave_with_the_build, daemon=True).start()
    app, file = IPKernelApp.instance(), os.path.abspath(f".{os.getpid()}.json")
    try:
        app.initialize(["-f", file, "--HistoryManager.enabled=0"])
        pipe.write(json.dumps([os.getpid(), app.connection_file]))
    finally:
        print(file=pipe, flush=True)  # An empty line reports a failure.
    app.start()


def print_modules() -> None:
    """Print the files of the modules that a chapter has imported. Its kernel runs this last."""
    modules = [module for name, module in sys.modules.items() if name.split(".")[0] == "reroll"]
    print(json.dumps([module.__file__ for module in modules]))
