"""`in_processes` maps a function over worker processes."""

import pytest

import gameopt


def test_in_processes_preserves_order_and_recovers_from_errors(monkeypatch):
    monkeypatch.setattr("numba.get_num_threads", lambda: 2)
    with pytest.raises(ZeroDivisionError):
        gameopt.toolkit.in_processes(divmod, [(1, 0), (1, 1)])
    tasks = [(number, 7) for number in range(100)]
    assert gameopt.toolkit.in_processes(divmod, tasks) == [divmod(*task) for task in tasks]
