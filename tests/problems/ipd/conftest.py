import pytest


@pytest.fixture
def axl():
    """Return the Axelrod library.

    Axelrod loads PyTorch, so tests import Axelrod and its dependent modules lazily.
    """
    return pytest.importorskip("axelrod")
