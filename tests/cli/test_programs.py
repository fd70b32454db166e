"""`reroll time` and `reroll run`, on small shell scripts."""

import csv
import signal
import subprocess
import sys
import time

import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the scripts need sh")

REROLL = [sys.executable, "-m", "reroll"]
# Count the attempts in a file, so that a script can behave differently each time.
COUNT = "echo x >> count; n=$(wc -l < count); "
# A child, a child in a group of its own, an orphan in a session of its own, and one that has
# cleared its environment. Each notes its process id.
FAMILY = "sleep 300 & echo $! >> pids; " + "".join(
    f"{start} {sys.executable} -Sc 'import os, time; os.{leave}(); "
    f"""print(os.getpid(), flush=True); time.sleep(300)' >> pids &{end} """
    for start, leave, end in [("", "setpgrp", ""), ("(", "setsid", ");"), ("env -i", "setsid", "")]
)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def line(flags, script):
    return [*REROLL, *flags.split(), "--", "sh", "-c", script]


def reroll(flags, script, **options):
    options = options or {"stdin": subprocess.DEVNULL}
    return subprocess.run(
        line(flags, script), capture_output=True, text=True, timeout=120, **options
    )


def words(name):
    with open(name) as file:
        return file.read().split()


def rows(name="runs.csv"):
    with open(name) as file:
        return [(float(row["time"]), int(row["finished"])) for row in csv.DictReader(file)]


def wait_for(path, count):
    deadline = time.monotonic() + 100
    while not path.exists() or len(words(path)) < count:
        assert time.monotonic() < deadline
        time.sleep(0.02)


def survivors():
    def alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [pid for pid in map(int, words("pids")) if alive(pid)]


def test_only_the_successful_attempt_is_passed_on():
    script = (
        COUNT
        + "echo out $n; echo err $n >&2; "
        + "case $n in 1) sleep 300;; 2) exit 0;; 3) kill -SEGV $$;; esac; exit 20"
    )
    result = reroll("run --strategy fixed:1 --ok 10,20", script)
    assert (result.returncode, result.stdout, result.stderr) == (20, "out 4\n", "err 4\n")


@pytest.mark.parametrize("piped", [True, False])
def test_every_attempt_reads_the_whole_input(tmp_path, piped):
    text = "".join(f"{number}\n" for number in range(200_000))
    (tmp_path / "input").write_text(text)
    script = COUNT + "if [ $n = 1 ]; then head -3; exit 1; fi; cat; [ $n = 3 ]"
    with open("input") as file:
        result = reroll(
            "run --strategy none", script, **{"input": text} if piped else {"stdin": file}
        )
    assert result.stdout == text


def test_an_input_that_never_ends_does_not_hang():
    command = line("run --strategy none", COUNT + "read word; [ $n$word = 2yes ]")
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"yes\n")
        assert process.wait(100) == 0


def test_arguments_stay_text():
    arguments = ["--", "$(touch x); *", "{a}", "{{seed}}", "--seed", ""]
    command = [*REROLL, "run", "--strategy", "none", "--", "printf", "[%s]", *arguments]
    printed = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert printed.stdout == "[--][$(touch x); *][{a}][{seed}][--seed][]"


def test_seeds_repeat_on_request_and_restarts_get_fresh_ones():
    for name in "a", "b":
        reroll("time --runs 5 --cap 100 --seed 1", f"echo {{seed}} >> {name}")
    reroll("run --strategy none --seed 1", COUNT + "echo {seed} >> c; [ $n = 5 ]")
    assert words("a") == words("b")
    assert len({*words("a"), *words("c")}) == 10


def test_a_spent_budget_has_its_own_status():
    result = reroll(
        "run --strategy luby:0.02 --budget 0.3", "echo $$ >> pids; echo no; exec sleep 300"
    )
    assert (result.returncode, result.stdout, survivors()) == (124, "", [])


@pytest.mark.parametrize(
    "flags", ["run --strategy luby:10", "time --runs 5 --cap 100 --out runs.csv"]
)
def test_a_program_that_only_fails_is_an_error_and_costs_no_file(tmp_path, flags):
    (tmp_path / "runs.csv").write_text("earlier")
    result = reroll(flags, "echo no licence >&2; exit 10")
    assert result.returncode == 2
    assert "--ok 10" in result.stderr
    assert "no licence" in result.stderr
    missing = subprocess.run([*REROLL, *flags.split(), "--", "./nothing"], capture_output=True)
    assert missing.returncode == 2
    assert b"cannot start './nothing'" in missing.stderr
    assert words("runs.csv") == ["earlier"]


def test_successes_timeouts_and_crashes_are_told_apart(tmp_path):
    (tmp_path / "runs.csv").write_text("earlier")
    script = COUNT + "case $n in 1) exit 3;; 2) sleep 300;; 3) sleep 0.1;; esac"
    result = reroll("time --runs 3 --cap 2 --out runs.csv", script)
    crash, timeout, success = rows()
    assert (crash[1], timeout, success[1]) == (0, (2, 0), 1)
    assert crash[0] < 2
    assert 0.1 <= success[0] < 2
    assert "1 with exit status 3" in result.stderr
    assert words("runs.csv.1.bak") == ["earlier"]


def test_whole_jobs_can_be_timed():
    reroll(
        "time --runs 2 --cap 100 --strategy fixed:0.5 --out runs.csv",
        COUNT + "[ $n != 1 ] || sleep 300",
    )
    (first, finished), _ = rows()
    assert finished
    assert first > 0.5


def test_the_program_s_input_is_not_overwritten(tmp_path):
    (tmp_path / "problem").write_text("mine")
    command = [*REROLL, "time", "--cap", "9", "--out", "problem", "--", "cat", "./problem"]
    assert subprocess.run(command, capture_output=True).returncode == 2
    assert words("problem") == ["mine"]


@pytest.mark.parametrize("number", ["SIGINT", "SIGTERM"])
def test_an_interruption_leaves_no_process(tmp_path, number):
    number = signal.Signals[number]
    with subprocess.Popen(
        line("run --strategy none", FAMILY + "wait"),
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        wait_for(tmp_path / "pids", 4)
        process.send_signal(number)
        assert process.wait(100) == 128 + number
    assert survivors() == []


def test_an_interruption_keeps_the_slow_runs_as_unfinished(tmp_path):
    script = "if mkdir slow; then echo $$ >> pids; exec sleep 300; fi; " + COUNT
    script += "if [ $n = 4 ]; then echo $$ >> pids; exec sleep 300; fi"
    with subprocess.Popen(
        line("time --runs 50 --cap 300 --jobs 2 --out runs.csv", script)
    ) as process:
        wait_for(tmp_path / "pids", 2)
        process.terminate()
        assert process.wait(100) == 128 + signal.SIGTERM
    assert sorted(finished for _, finished in rows()) == [0, 0, 1, 1, 1]
    assert survivors() == []


def test_run_imports_nothing_heavy():
    script = (
        "import sys; from reroll.cli import main; main('run --strategy luby -- true'.split()); "
        "sys.exit(len({'scipy', 'pandas', 'llvmlite', 'tqdm'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_link_to_standard_output_respects_appending(tmp_path):
    (tmp_path / "link").symlink_to("/dev/stdout")
    (tmp_path / "log").write_text("earlier\n")
    with open("log", "a") as log:
        subprocess.run(line("time --runs 1 --cap 60 --out link", "true"), stdout=log, check=True)
    assert (tmp_path / "log").read_text().startswith("earlier\nrun,time,finished\n")
    assert not list(tmp_path.glob("*.bak"))
