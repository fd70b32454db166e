import nbformat

from reroll.publish.handouts import write_notebooks


def test_nobodys_work_is_overwritten(tiny, tmp_path):
    folder = tmp_path / "lab"
    assert all(write_notebooks(folder, root=tiny.root).values())
    (folder / "first.ipynb").write_text("my answers")
    assert write_notebooks(folder, root=tiny.root) == {"first.ipynb": False, "second.ipynb": True}
    assert (folder / "first.ipynb").read_text() == "my answers"


def test_students_get_the_exercise_without_its_solution(tiny, tmp_path):
    write_notebooks(tmp_path, student=True, root=tiny.root)
    notebook = nbformat.read(tmp_path / "first.ipynb", 4)
    nbformat.validate(notebook)
    assert [c.source for c in notebook.cells[-2:]] == ["## Exercise\n\nAdd one.", "# Your answer"]


def test_prose_is_plain_markdown(tiny, tmp_path):
    tiny.write(
        "second",
        "(here)=\n```{prf:theorem} Best cutoff\n:label: best\n\nIt is $t^*$ {cite:p}`luby`.\n```\n"
        "By {prf:ref}`best`, {cite:t}`cebrian` pick {term}`cutoffs <cutoff>`. "
        "See [it](glossary.md).",
    )
    write_notebooks(tmp_path, root=tiny.root)
    assert nbformat.read(tmp_path / "second.ipynb", 4).cells[-1].source == (
        "---\n\n**Theorem: Best cutoff**\n\nIt is $t^*$ (Luby et al., 1993).\n\n---\n"
        "By the theorem “Best cutoff”, Cebrián and Cantador (2007) pick cutoffs. See it."
    )
