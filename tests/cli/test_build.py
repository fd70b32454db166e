import pytest

from reroll.cli import main


@pytest.fixture
def given(monkeypatch, tmp_path):
    """The parameters that the command would build with."""
    parameters = {}
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("reroll.publish.build.build_book", lambda _, p, **__: parameters.update(p))
    return parameters


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "# Mine\r\nruns: 5\r\nlearning-rate: 1e-3\r\nhidden: [8, 4]\r\nlabel: no\r\ndata: null\r\n",
        '{\n\t"runs": 5, "learning_rate": 1e-3, "hidden": [8, 4], "label": "no", "data": null\n}',
    ],
)
def test_flags_override_a_config_file(given, tmp_path, text, encoding):
    (tmp_path / "config").write_bytes(text.encode(encoding))
    assert main(["build", "--config", "config", "-p", "runs=6"]) == 0
    assert given == {
        "runs": "6",
        "learning_rate": "1e-3",
        "hidden": ["8", "4"],
        "label": "no",
        "data": None,
    }


def test_a_config_file_names_files_from_its_own_folder(given, tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/config.yml").write_text("data: wine.csv")
    main(["build", "--config", "study/config.yml"])
    assert tmp_path / given["data"] == tmp_path / "study/wine.csv"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("runs = 5", "one parameter a line"),
        ("runs: [5", "neither YAML nor JSON"),
        ("runs: 5\nruns: 6", "sets runs twice"),
        ("runs:", "runs must be"),
        ("runs: {a: 1}", "runs must be"),
        ("hiden: 5", "Did you mean hidden"),
    ],
)
def test_a_bad_config_file_is_explained(given, tmp_path, capsys, text, cause):
    (tmp_path / "config").write_text(text)
    assert main(["build", "--config", "config"]) == 2
    assert cause in capsys.readouterr().err


def test_a_parameter_needs_a_value(given, capsys):
    assert main(["build", "-p", "runs"]) == 2
    assert "NAME=VALUE" in capsys.readouterr().err
