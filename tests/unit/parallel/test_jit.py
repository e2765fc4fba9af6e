"""The cache of `gameopt.compiled` is reused until a helper or a constant of the kernel changes."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gameopt
from gameopt.parallel.kernel_hash import hash_kernel

KERNEL = """
import gameopt
import kernel_constants
import box.absolute
from . import sibling, overloads
from .stub import get_overloaded
from .helper import (
    get_transitive,
)
from ..parent import TABLE, FROM_ENVIRONMENT

@gameopt.compiled()
def get_values():
    imported = (kernel_constants.K, box.absolute.K, sibling.K, get_transitive(), TABLE[0], get_overloaded())
    return (*imported, get_defined_later())

@gameopt.compiled()
def get_defined_later():
    return FROM_ENVIRONMENT
"""
FIXED_FILES = {
    "box/__init__.py": "",
    "box/inner/__init__.py": "",
    "box/inner/kernel.py": KERNEL,
    "box/inner/stub.py": "def get_overloaded(): ...",
    "box/inner/helper.py": "import numba\nfrom .deep import K\n@numba.njit\ndef get_transitive():\n    return K",
}
EDITED_FILES = {
    "kernel_constants.py": "K = VALUE",
    "box/absolute.py": "K = VALUE",
    "box/inner/sibling.py": "K = VALUE",
    "box/inner/deep.py": "K = VALUE",
    "box/parent.py": "import os, numpy\nTABLE = numpy.array([VALUE])\nFROM_ENVIRONMENT = int(os.environ['REWARD'])",
    "box/inner/overloads.py": "from numba.extending import overload\nfrom .stub import get_overloaded\n"
    "overload(get_overloaded)(lambda: lambda: VALUE)",
}


def run_kernel(reward):
    """Return the kernel's values, and its number of cache hits."""
    code = "from box.inner.kernel import get_values as f; print(*f(), len(f.stats.cache_hits))"
    output = subprocess.check_output([sys.executable, "-B", "-c", code], env=os.environ | {"REWARD": str(reward)})
    *values, hit_count = map(int, output.split())
    return values, hit_count


@pytest.mark.slow
def test_kernel_is_recompiled_after_each_type_of_edit():
    Path("box/inner").mkdir(parents=True)
    for name, source in (FIXED_FILES | EDITED_FILES).items():
        Path(name).write_text(source.replace("VALUE", "1"))
    expected_values = [1] * 7
    assert run_kernel(1) == (expected_values, 0)
    assert run_kernel(1) == (expected_values, 1)
    for index, (name, source) in enumerate(EDITED_FILES.items()):
        Path(name).write_text(source.replace("VALUE", "2"))
        expected_values[index] = 2
        assert run_kernel(1) == (expected_values, 0), name
    assert run_kernel(2) == ([2] * 7, 0)


def test_kernel_is_not_cached_if_numba_changes_its_private_api(monkeypatch):
    monkeypatch.delattr("numba.core.caching.IndexDataCacheFile._load_index")
    kernel = gameopt.compiled()(lambda: 3)
    assert kernel() == 3
    assert kernel.stats.cache_path is None


@pytest.mark.slow
def test_renaming_a_record_type_recompiles_the_kernel():
    source = (
        "import collections, gameopt\nRECORD = collections.namedtuple('RECORD', 'value')\n"
        "@gameopt.compiled()\ndef get_value(record):\n    return record.value\n"
    )
    for name in ("Old", "Renamed"):
        Path("record_kernel.py").write_text(source.replace("RECORD", name))
        code = f"import record_kernel as module; print(module.get_value(module.{name}(3)))"
        assert subprocess.check_output([sys.executable, "-B", "-c", code], text=True) == "3\n"


def write_helper_package(value):
    """Write a package in which the kernel `get_value` calls a helper in another module, which returns `value`."""
    header = "from gameopt import compiled\n"
    Path("box").mkdir(exist_ok=True)
    Path("box/__init__.py").touch()
    Path("box/helper.py").write_text(f"{header}@compiled()\ndef get_constant():\n    return {value}")
    Path("box/kernel.py").write_text(
        f"{header}from .helper import get_constant\n@compiled()\ndef get_value():\n    return get_constant()"
    )


def run_helper_kernel(**environment):
    command = [sys.executable, "-B", "-c", "from box.kernel import get_value; print(get_value())"]
    return int(subprocess.check_output(command, env=os.environ | environment))


@pytest.mark.slow
def test_kernel_is_recompiled_after_an_edit_to_a_cached_helper():
    for value in (1, 2):
        write_helper_package(value)
        assert run_helper_kernel() == value


@pytest.mark.slow
def test_kernel_runs_without_a_writable_cache_directory():
    write_helper_package(3)
    # Unlike permissions, a file at the path of a directory also prevents root from writing.
    Path("box/__pycache__").touch()
    Path("home").touch()
    home_path = str(Path("home").absolute())
    assert run_helper_kernel(HOME=home_path, XDG_CACHE_HOME=home_path, NUMBA_CACHE_DIR="") == 3


def test_kernel_hash_depends_on_helpers_and_constants():
    def create_function(constant):
        def get_constant():
            return constant[0]

        return lambda: get_constant()

    digests = [hash_kernel(create_function(np.array([value]))) for value in (1, 1, 2)]
    assert digests[0] == digests[1] != digests[2]
