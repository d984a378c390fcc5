"""What the lab does on a machine that has no way to get Flink."""

import subprocess
import sys
from pathlib import Path

import pytest

RUN = Path(__file__).resolve().parents[1] / "lab" / "run.py"


@pytest.mark.parametrize("variables, status", [({}, 0), ({"CI": "true"}, 1)])
def test_a_skip_is_said_plainly_and_fails_in_ci(tmp_path, variables, status):
    environment = {"PATH": str(tmp_path)} | variables
    run = subprocess.run([sys.executable, RUN, "--quick"], env=environment, capture_output=True, text=True)
    assert run.returncode == status and "SKIPPED the live tests" in run.stdout
