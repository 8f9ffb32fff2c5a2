"""The folder that holds a run's unfinished work. It is full of students' answers, so only its owner may read it."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from markbook.bulk.packing import is_whole, pack, unpack
from markbook.errors import InputError
from markbook.notices import Notice
from markbook.progress import say

_LOCK = "markbook.lock"


class Checkpoint:
    """Results by stage and shard, each there whole or not at all. `scratch` is emptied at every start."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.scratch = folder, folder / "scratch"

    def has(self, stage: str, shard: int = 0) -> bool:
        path = self._path(stage, shard)
        return path.is_file() and is_whole(path.read_bytes())

    def get(self, stage: str, shard: int = 0) -> Any:
        return unpack(self._path(stage, shard).read_bytes())

    def put(self, stage: str, shard: int, value: object) -> None:
        self.put_packed(stage, shard, pack(value))

    def put_packed(self, stage: str, shard: int, packed: bytes) -> None:
        path, unfinished = self._path(stage, shard), self.scratch / "next"
        path.parent.mkdir(exist_ok=True)
        unfinished.write_bytes(packed)
        unfinished.replace(path)

    def discard(self, stage: str, shard: int) -> None:
        self._path(stage, shard).unlink()

    def shelf(self, stage: str, count: int) -> Sequence[Any]:
        return _StoredResults(self, stage, count)

    def _path(self, stage: str, shard: int) -> Path:
        return self.folder / stage / str(shard)


class _StoredResults(Sequence[Any]):
    """A stage's results, each read from disk when it is asked for."""

    def __init__(self, checkpoint: Checkpoint, stage: str, count: int) -> None:
        self._checkpoint, self._stage, self._count = checkpoint, stage, count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, shard: Any) -> Any:
        return self._checkpoint.get(self._stage, range(self._count)[shard])


@contextmanager
def checkpoint_for(output: Path | None, job: str) -> Iterator[Checkpoint]:
    """Beside `output`, and removed on success. What another `job` left there is thrown away, never used."""
    if output is None:
        with (
            tempfile.TemporaryDirectory(prefix="markbook-") as temporary,
            _opened(Path(temporary), job) as checkpoint,
        ):
            yield checkpoint
        return
    with _opened(_home_for(output), job) as checkpoint:
        yield checkpoint


def is_unfinished(output: Path | None) -> bool:
    return output is not None and bool(_work_in(_home_for(output)))


def _home_for(output: Path) -> Path:
    target = Path(os.path.realpath(output))
    return target.with_name(f"{target.name}.checkpoint")


@contextmanager
def _opened(home: Path, job: str) -> Iterator[Checkpoint]:
    checkpoint, lock, is_done = Checkpoint(home / job), FileLock(home / _LOCK, timeout=0), False
    try:
        _claim(home)
        lock.acquire()
    except Timeout:
        template = "Another run is writing this output. Wait for it, or choose another name."
        raise InputError(Notice("output_in_use", template), file=home) from None
    except OSError as error:
        raise _unusable(home, error) from None
    try:
        if stale := [entry for entry in _work_in(home) if entry != checkpoint.folder]:
            template = "The interrupted run had another input, model or options, so this one starts afresh."
            say(Notice("starting_afresh", template))
        for entry in (*stale, checkpoint.scratch):
            shutil.rmtree(entry, ignore_errors=True)
        checkpoint.scratch.mkdir(parents=True)
        yield checkpoint
        is_done = True
    except OSError as error:
        raise _unusable(home, error) from None
    finally:
        # A file that could not be read to its end leaves nothing to resume.
        if is_over := is_done or not checkpoint.has("survey"):
            shutil.rmtree(checkpoint.folder, ignore_errors=True)
        lock.release()
        if is_over:
            with suppress(OSError):
                (home / _LOCK).unlink(missing_ok=True)
                home.rmdir()
        elif home.name.endswith(".checkpoint"):
            template = "Repeat the command to resume. Until then {folder} holds the students' answers."
            say(Notice("resume_later", template, folder=home))


def _claim(home: Path) -> None:
    with suppress(FileExistsError):
        home.mkdir(mode=0o700)
    is_ours = (
        home.is_dir() and not home.is_symlink() and (os.name == "nt" or home.stat().st_uid == os.geteuid())
    )
    # Hidden files are a file manager's.
    if not is_ours or set(home.glob("[!.]*")) - {home / _LOCK, *_work_in(home)}:
        template = (
            "This name is needed for unfinished work, but it is taken. Move what is there, or rename the "
            "output."
        )
        message = Notice("checkpoint_name_taken", template)
        raise InputError(message, file=home)
    home.chmod(0o700)


def _work_in(home: Path) -> list[Path]:
    return [entry for entry in home.glob("job-" + "[0-9a-f]" * 32) if entry.is_dir()]


def _unusable(home: Path, error: OSError) -> InputError:
    template = "Unfinished work cannot be kept here: {cause}."
    return InputError(Notice("checkpoint_unusable", template, cause=error.strerror or error), file=home)
