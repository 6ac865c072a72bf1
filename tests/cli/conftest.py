import subprocess
import sys

import pytest

KUGIRI_COMMAND = [sys.executable, "-m", "kugiri"]


@pytest.fixture
def run_command(tmp_path):
    def run_command(*arguments, stdin="", fails=False):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        process = subprocess.run(
            [*KUGIRI_COMMAND, *arguments], input=data, cwd=tmp_path, capture_output=True, check=False
        )
        assert bool(process.returncode) == fails, process.stderr.decode()
        assert b"Traceback" not in process.stderr
        return (process.stderr if fails else process.stdout).decode()

    return run_command
