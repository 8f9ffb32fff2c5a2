import functools
import gc
import hashlib
import json
import os
import runpy
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from markbook import translation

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


@pytest.fixture(scope="session")
def _pseudo_catalogue(tmp_path_factory):
    script = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "catalogue.py"))
    folder = tmp_path_factory.mktemp("locale")
    script["write"](folder / "en_XA.po", script["pseudo"](script["templates"]()))
    return folder


@pytest.fixture(scope="module")
def pseudo_language(_pseudo_catalogue):
    """English in circled letters, here and in any process that the module starts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MARKBOOK_CATALOGUES", str(_pseudo_catalogue))
        translation._catalogue_files.cache_clear()
        yield "en_XA"
    translation._catalogue_files.cache_clear()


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


class _Mirror(BaseHTTPRequestHandler):
    """Every model has `server.files`. The last byte of a large one waits for `server.finish`."""

    def do_GET(self):
        files, (path, _, _) = self.server.files, self.path.partition("?")
        self.server.asked.append((path, self.headers.get("Authorization")))
        before, _, after = (
            path.replace("/tree/", "/resolve/").replace("/revision/", "/resolve/").partition("/resolve/")
        )
        commit, _, name = after.partition("/")
        body = files.get(name)
        if files and "/tree/" in path:
            listed = [
                {"type": "file", "path": one, "size": len(files[one]), "oid": "0" * 40} for one in files
            ]
            body = json.dumps(listed).encode()
        elif files and "/revision/" in path:
            siblings = [{"rfilename": one} for one in files]
            body = json.dumps({"id": before, "sha": commit, "siblings": siblings}).encode()
        if body is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", len(body))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:-1])
            assert len(body) < 1e6 or self.server.finish.wait(120)
            self.wfile.write(body[-1:])

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror():
    """A stand-in for a mirror of the models' hub, on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Mirror) as server:
        server.files, server.asked, server.finish = {}, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.finish.set()
        server.shutdown()
