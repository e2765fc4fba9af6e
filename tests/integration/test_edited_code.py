"""After any edit to a game, a study runs it again instead of reusing stored runs."""

import subprocess
import sys
from pathlib import Path

import pytest

import gameopt
from gameopt_problems.ipd import IPD

GAME = """
import os
import numpy as np
import gameopt
{module_code}
class Prize(gameopt.Problem):
    space, objectives = gameopt.Reals(1), [gameopt.maximize("f")]
    {class_code}
    def score(self, X):
        return np.where(X > {threshold}, float({value}), 0)
"""


def format_game_source(value, module_code="", class_code="", threshold=0.999):
    """Return a game that scores `value` above `threshold`. By default, verification samples miss that region."""
    return GAME.format(value=value, module_code=module_code, class_code=class_code, threshold=threshold)


def write_files(files, prize=0):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text.replace("PRIZE", str(prize)))


def run_prize_study(*problems, directory="."):
    """Run a study of the TOML entries `problems`, and return the best score of each."""
    entries = "".join(f"[[problems]]\n{problem}\n" for problem in problems)
    write_files({f"{directory}/s.toml": f'seeds = 1\nbudget = 9000\noptimizers = "random"\n{entries}'})
    study = gameopt.run_study(f"{directory}/s.toml", "out", workers=1, report=False)
    assert not study.failures
    return [row["best_f"] for row in study.runs]


EDITS = {
    "deep": {
        "g.py": format_game_source("deep_a.f()", "import deep_a"),
        "deep_a.py": "from deep_b import K\nf = lambda: K",
        "deep_b.py": "K = PRIZE",
    },
    "copied": {"g.py": format_game_source("K", "from copied_k import K"), "copied_k.py": "K = PRIZE"},
    "constant": {
        "g.py": format_game_source(
            "V[0]", "from decimal import Decimal\nfrom collections import deque\nV = deque([Decimal(PRIZE)])"
        )
    },
    "lazy": {"g.py": format_game_source("__import__('lazy_k').K"), "lazy_k.py": "K = PRIZE"},
    "data": {"g.py": format_game_source("open('p.txt').read() if X.max() > 0.999 else 0"), "p.txt": "PRIZE"},
    "environment": {"g.py": format_game_source("os.environ['PRICE']", threshold=-1)},
}


@pytest.mark.slow
def test_each_edit_invalidates_runs_and_unchanged_code_reuses_them(monkeypatch):
    entries = [f'name = "{name}/g.py:Prize"\nlabel = "{name}"' for name in EDITS]
    for prize in (1, 2):
        monkeypatch.setenv("PRICE", str(prize))
        for name, files in EDITS.items():
            write_files(
                {f"sub/{name}/{file}" if file.endswith(".py") else f"sub/{file}": text for file, text in files.items()},
                prize,
            )
        assert run_prize_study(*entries, directory="sub") == [prize] * len(EDITS)
    modification_times = {path: path.stat().st_mtime_ns for path in Path("out/runs").iterdir()}
    command = [sys.executable, "-m", "gameopt", "study", "sub/s.toml", "--out=out", "--no-report", "--workers=1"]
    subprocess.run(command, check=True, capture_output=True)
    assert modification_times == {path: path.stat().st_mtime_ns for path in Path("out/runs").iterdir()}


@pytest.mark.slow
def test_same_named_modules_in_two_directories_are_isolated():
    for directory, prize in (("a", 1), ("b", 2)):
        write_files(
            {
                f"{directory}/g.py": format_game_source("constants_module.K", "import constants_module"),
                f"{directory}/constants_module.py": "K = PRIZE",
            },
            prize,
        )
    assert run_prize_study('name = "a/g.py:Prize"\nlabel = "a"', 'name = "b/g.py:Prize"\nlabel = "b"') == [1, 2]


@pytest.mark.slow
def test_study_key_that_is_also_an_option_requires_a_prefix():
    write_files({"g.py": format_game_source("self.budget", class_code="budget: int = 1", threshold=-1)})
    with pytest.raises(gameopt.GameoptError, match=r"line 6: .* options\.budget .* study\.budget"):
        run_prize_study('name = "g.py:Prize"\nbudget = 50')
    assert run_prize_study('name = "g.py:Prize"\noptions.budget = 50\nstudy.budget = 7') == [50]
    assert gameopt.load_study("out").runs[0]["evaluations"] == 7


def test_subclass_of_a_builtin_game_uses_overridden_scoring_hook():
    class OffsetScoreIPD(IPD):
        def score(self, X):
            return super().score(X) - 100

    class DoubledScoreIPD(IPD):
        def score_in_detail(self, X):
            details = super().score_in_detail(X)
            return details._replace(F=2 * details.F)

    class ScoreOneIPD(IPD):
        def score_one(self, x):
            return x.sum(), 0

    with pytest.raises(gameopt.GameoptError, match="disagree"):
        gameopt.optimize(DoubledScoreIPD(), "guided", budget=200)
    evaluate_base = IPD().evaluate
    for cls, compute_expected in (
        (OffsetScoreIPD, lambda X: evaluate_base(X) - 100),
        (ScoreOneIPD, lambda X: X.sum(axis=1, keepdims=True) * [1, 0]),
    ):
        for optimizer in ("guided", "random"):
            result = gameopt.optimize(cls(), optimizer, budget=200, seed=1)
            assert pytest.approx(compute_expected(result.X)) == result.F
        assert (result.problem.name, cls().known_front()) == (cls.__name__, None)


@pytest.mark.slow
def test_loading_a_file_preserves_its_numba_cache():
    write_files(
        {
            "cached_game.py": format_game_source(
                "rule(1.0)", "import numba\n@numba.njit(cache=True)\ndef rule(x):\n    return np.ones(2).sum() * x"
            )
        }
    )
    gameopt.get_problem("cached_game.py:Prize").evaluate([1.0])
    subprocess.run([sys.executable, "-c", "import cached_game; assert cached_game.rule(1.0) == 2"], check=True)
