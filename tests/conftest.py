import functools
import gc
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from .judge.stand_in import judge_server, other_server  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and samples, which is not part of the project."""
    folder = Path(os.environ.get("MARKBOOK_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"the public data sets are not in {folder}")
    return folder


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Tests neither read nor fill the user's feature cache, or what her app remembers."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MARKBOOK_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("MARKBOOK_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture
def memos_alive():
    """Counts the memos of a `memoised` function that anything in this process still holds."""

    def count(function):
        gc.collect()
        memos = (one for one in gc.get_objects() if type(one) is type(functools.cache(len)))
        return sum(memo.__wrapped__ is function.__wrapped__ for memo in memos)

    return count


class Run(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: `cli("grade", path, "-o", out)`."""
    from markbook.cli.app import main

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Run(stopped.value.code or 0, *capsys.readouterr())

    return run
