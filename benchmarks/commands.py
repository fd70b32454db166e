"""How long a user waits for each command, from a new process with compiled code on disk."""

import os
import subprocess
import sys
import tempfile

from benchmarks.timing import print_table, seconds

# In order: later commands use the cache and the files that earlier ones leave.
COMMANDS = [
    ("--help", ""),
    ("sample --runs 1", ""),
    ("sample --runs 200 --out runs.csv", ""),
    ("sample --runs 200 --out runs.csv", "all runs cached"),
    ("analyze runs.csv", ""),
    ("analyze runs.csv --html advice.html", ""),
    ("notebooks notebooks", ""),
    ("build --quick", ""),
    ("build --quick", "nothing changed"),
    ("build --quick -p gammas=2,3", "one parameter changed"),
]


def main():
    with tempfile.TemporaryDirectory() as folder:

        def wait(command):
            arguments = [sys.executable, "-m", "reroll", *command.split()]
            options = {"env": os.environ | {"REROLL_CACHE": folder}, "capture_output": True}
            return seconds(lambda: subprocess.run(arguments, cwd=folder, check=True, **options), 1)

        wait("sample --runs 40 --max-epochs 300")
        rows = [
            {"Command": f"`reroll {command}`", "When": when, "Seconds": f"{wait(command):.2f}"}
            for command, when in COMMANDS
        ]
    print_table("Commands", rows)


if __name__ == "__main__":
    main()
