import shutil

import pytest

from reroll.errors import InputError
from reroll.publish.destination import LEDGER, check_destination, install


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def read(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != LEDGER)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_a_new_book_replaces_only_the_old_one(tmp_path):
    out = write(tmp_path / "out", {"thesis.tex": "mine", "html/CNAME": "mine"})
    old = {"html/index.html": "1", "html/gone.png": "1", "reroll.pdf": "1"}
    install(write(tmp_path / "one", old), out)
    write(out, {"html/_images/photo.png": "mine", "reroll.pdf": "annotated"})
    install(write(tmp_path / "two", {"html/index.html": "2"}), out)
    assert read(out) == {
        "thesis.tex": "mine",
        "html/CNAME": "mine",
        "html/_images/photo.png": "mine",
        "reroll.pdf": "annotated",
        "html/index.html": "2",
    }


@pytest.mark.parametrize("name", ["results.json", "html/index.html", "html/search.html", "html"])
def test_someone_elses_file_is_never_overwritten(tmp_path, name):
    out = write(tmp_path / "out", {name: "mine"})
    book = {"results.json": "1", "html/index.html": "1", "html/search.html": "1"}
    with pytest.raises(InputError, match=name):
        install(write(tmp_path / "book", book), out)
    assert read(out) == {name: "mine"}


def test_a_file_is_no_destination(tmp_path):
    write(tmp_path, {"notes": "mine"})
    with pytest.raises(InputError, match="notes"):
        check_destination(tmp_path / "notes", ["results.json"])


def test_a_full_disk_leaves_the_previous_book(tmp_path, monkeypatch):
    out, copytree = tmp_path / "out", shutil.copytree
    install(write(tmp_path / "one", {"a": "1", "b": "1"}), out)

    def copy(source, target):
        if str(target).endswith("b"):
            raise OSError("No space left on device")
        shutil.copy(source, target)

    monkeypatch.setattr(shutil, "copytree", lambda *a, **k: copytree(*a, copy_function=copy, **k))
    with pytest.raises(OSError, match="No space left"):
        install(write(tmp_path / "two", {"a": "2", "b": "2"}), out)
    assert read(out) == {"a": "1", "b": "1"}
