"""Where compiled kernels are kept when the package's own folder cannot be written."""

import os
import subprocess
import sys

import pytest

MODULE = """
from lsmdb.jit import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), len(double.stats.cache_hits))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the user's cache folder differs by platform")
@pytest.mark.parametrize(("has_cache_folder", "second_run"), [(True, "42 1"), (False, "42 0")])
def test_a_read_only_install(tmp_path, has_cache_folder, second_run):
    # A file in a folder's place stops even root, whom permissions would not.
    (tmp_path / "__pycache__").touch()
    if not has_cache_folder:
        (tmp_path / "cache").touch()
    (tmp_path / "module.py").write_text(MODULE)
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}
    command = [sys.executable, tmp_path / "module.py"]
    runs = [subprocess.check_output(command, env=environment, text=True).strip() for _ in range(2)]
    assert runs == ["42 0", second_run]
