"""The real book, built once, and a real browser to read it with."""

import functools
import os
import shutil
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture(scope="session")
def program():
    """Find a program on the PATH. Without it, the test is skipped; in CI it fails."""

    def find(*names):
        for path in filter(None, map(shutil.which, names)):
            return path
        return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is missing")

    return find


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Run ``reroll build --quick`` with more flags in an empty folder, and return the book's."""

    def run(*flags, python=sys.executable, folder=None):
        folder = folder or tmp_path_factory.mktemp("book")
        command = [python, "-m", "reroll", "build", "--quick", *flags]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert "Warning:" not in done.stderr
        assert "fonts lack" not in done.stderr
        return folder / "_build"

    return run


@pytest.fixture(scope="session")
def book(build):
    return build(*["--pdf"] * bool(shutil.which("xelatex")))


@pytest.fixture(scope="session")
def address(book):
    """The book, served on loopback."""

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    handler = functools.partial(Handler, directory=book / "html")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser(program):
    from playwright.sync_api import sync_playwright

    chromium = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        flags = ["--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)
