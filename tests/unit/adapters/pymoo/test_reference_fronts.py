"""The true fronts of pymoo's problems."""

import socket
from typing import override

import numpy as np
from pymoo.problems import get_problem
from pymoo.problems.multi.zdt import ZDT1
from pymoo.util.remote import Remote

import gameopt


def test_known_fronts_equal_pymoo_or_the_analytic_front():
    for name in ("zdt1", "zdt3", "dtlz1", "dtlz2", "g1"):
        assert np.array_equal(gameopt.get_problem(f"pymoo:{name}").known_front(), get_problem(name).pareto_front())
    spherical_front = gameopt.get_problem("pymoo:dtlz2", n_obj=5).known_front()
    assert spherical_front.shape == (715, 5)
    assert np.allclose(np.linalg.norm(spherical_front, axis=1), 1)
    wfg_problem = gameopt.get_problem("pymoo:wfg4", n_var=8, n_obj=2)
    assert np.array_equal(wfg_problem.known_front(), wfg_problem.known_front())
    assert np.allclose(np.linalg.norm(wfg_problem.known_front() / [2, 4], axis=1), 1)


def test_subclass_with_other_scores_does_not_inherit_the_front():
    class ShiftedZDT1(ZDT1):
        @override
        def _evaluate(self, x, out, *args, **kwargs):
            super()._evaluate(x, out)
            out["F"] += 1

    class ShiftedZDT1WithFront(ShiftedZDT1):
        @override
        def _calc_pareto_front(self):
            return super()._calc_pareto_front() + 1

    assert gameopt.get_problem(ShiftedZDT1).known_front() is None
    assert gameopt.get_problem(ShiftedZDT1WithFront).known_front().min() == 1


def test_front_is_read_from_disk_and_never_downloaded(monkeypatch, tmp_path):
    dns_lookups = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments: dns_lookups.append(arguments) or [])
    original_server = Remote.get_instance().server
    monkeypatch.setattr(Remote.get_instance(), "folder", str(tmp_path))
    assert "known_front" not in gameopt.optimize("pymoo:kursawe", budget=200, seed=1).measurements
    (tmp_path / "pymoo/pf").mkdir(parents=True)
    (tmp_path / "pymoo/pf/kursawe.pf").write_text("-20 0\n-15 -10\n")
    assert gameopt.get_problem("pymoo:kursawe").known_front().tolist() == [[-20, 0], [-15, -10]]
    assert not dns_lookups
    assert Remote.get_instance().server == original_server
