import subprocess
from pathlib import Path


def test_what_keys_and_clicks_mean(program):
    """The tests are in entry.test.mjs, for Node.js's own runner."""
    run = subprocess.run(
        [program("node"), "--test", Path(__file__).with_name("entry.test.mjs")],
        capture_output=True,
        encoding="utf-8",
    )
    assert run.returncode == 0, run.stdout + run.stderr
