"""Results hold no absolute path and no user name, and still resume."""

import zipfile
from pathlib import Path

import pytest

import gameopt
from gameopt.core.redaction import redact_text

USER = "user1234"
GAME = """
from pathlib import Path
import numpy as np
import gameopt

class Game(gameopt.Problem):
    data: Path = Path(__file__).with_name("prices.txt")
    space = gameopt.Reals(2)
    objectives = [gameopt.maximize("gain")]

    def score(self, X):
        return X @ np.loadtxt(self.data)
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = tmp_path / "home" / USER
    (home / "my project").mkdir(parents=True)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    monkeypatch.setenv("LOGNAME", USER)
    (home / "my project/game.py").write_text(GAME)
    (home / "my project/prices.txt").write_text("1 2")
    return home


def find_leaks(directory, tmp_path):
    paths = [path for path in Path(directory).rglob("*") if path.is_file()]
    assert not any(zipfile.is_zipfile(path) and zipfile.ZipFile(path).infolist()[0].compress_type for path in paths)
    private_byte_strings = [
        text.encode(encoding) for text in (USER, str(tmp_path)) for encoding in ("utf-8", "utf-32-le")
    ]
    return [path.name for path in paths if any(map(path.read_bytes().count, private_byte_strings))]


def test_paths_become_portable(home, tmp_path, monkeypatch):
    monkeypatch.chdir(home / "my project")
    assert redact_text(f"efg_game(filename={home}/my project/a.efg)") == "efg_game(filename=a.efg)"
    assert redact_text(f"No such file: '{home}/other data/a.csv'.") == "No such file: '../other data/a.csv'."
    monkeypatch.chdir(tmp_path)
    assert redact_text(f"Cannot read {home}/a.csv.") == "Cannot read ~/a.csv."
    assert redact_text(f"{tmp_path}/scratch/{USER}/a.csv") == "<external>/a.csv"


@pytest.mark.parametrize(
    "text", ["/", "3/n", "C/D/C", "/no-such-root/a/b", "https://example.org/tmp/a/b", "a / b", "~"]
)
def test_other_text_is_unchanged(text):
    assert redact_text(text) == text


@pytest.mark.parametrize("is_in_project", [True, False])
@pytest.mark.slow
def test_run_stores_no_private_path_and_resumes(home, tmp_path, monkeypatch, cli, is_in_project):
    monkeypatch.chdir(home / "my project" if is_in_project else tmp_path)
    (home / "other.txt").write_text("3 4")
    directory = tmp_path / "shared"
    arguments = [f"{home}/my project/game.py:Game", f"--set=data={home}/other.txt", "--budget=100", "--seed=1"]
    assert cli("run", *arguments, f"--out={directory}", "--no-report").status == 0
    result = gameopt.resume(directory, 200, report=is_in_project)
    assert result.F[0, 0] == pytest.approx(result.X[0] @ [3, 4])
    gameopt.export(directory, "csv")
    assert find_leaks(directory, tmp_path) == []


def test_external_path_must_be_specified_on_resume(home, tmp_path, cli):
    (data_path := tmp_path / "scratch" / USER / "prices.txt").parent.mkdir(parents=True)
    data_path.write_text("3 4")
    setting = f"--set=data={data_path}"
    assert (
        cli("run", f"{home}/my project/game.py:Game", setting, "--budget=100", "--out=run", "--no-report").status == 0
    )
    assert "--set data=VALUE" in cli("resume", "run", "--budget=200").err
    assert cli("resume", "run", "--budget=200", setting, "--no-report").status == 0
    assert find_leaks("run", tmp_path) == []


@pytest.mark.slow
def test_study_with_failures_stores_no_private_path(home, tmp_path):
    project = home / "my project"
    (project / "study.toml").write_text(
        'seeds = 1\nbudget = 50\noptimizers = "random"\n[[problems]]\nname = "game.py:Game"\n'
        f"data = ['{project / 'prices.txt'}', '{home / 'missing.txt'}']"
    )
    study = gameopt.run_study(project / "study.toml", "shared", workers=1)
    assert [failure.problem for failure in study.failures] == ["Game data=../missing.txt"]
    assert "missing.txt" in study.failures[0].error
    gameopt.export("shared", "csv")
    assert find_leaks("shared", tmp_path) == []


@pytest.mark.slow
def test_games_report_text_is_redacted_and_its_front_evaluates_in_another_directory(home, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(home / "my project")
    Path("game.py").write_text(GAME + "\n    def describe_game(self):\n        return f'Prices from {self.data}.'\n")
    assert cli("run", "game.py:Game", "--budget=100", "--out", tmp_path / "run").status == 0
    assert not find_leaks(tmp_path / "run", tmp_path)
    monkeypatch.chdir(tmp_path)
    assert cli("evaluate", home / "my project/game.py:Game", "run/front.csv").status == 0
