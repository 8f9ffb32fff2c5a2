"""The first download of the pretrained models: how it is going, and trying again from a mirror or a folder."""

import os
import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from markbook.encoders.downloads import downloads
from markbook.encoders.pretrained import PINNED, ModelError, command_for, locate
from markbook.errors import InputError
from markbook.notices import Notice
from markbook.server.app.replies import View
from markbook.server.preferences import preferences, remember

router = APIRouter(prefix="/api")

Kind = Literal["usual", "mirror", "folder"]
_SELDOM = "cross-encoder/nli-deberta-v3-small"  # Only model folders of format 1 need it.
_ADDRESS = re.compile(r"https?://[^\s/?#@]+(/[^\s?#]*)?")


class ModelSource(BaseModel):
    kind: Kind
    place: str = Field(default="", max_length=2000)


class DownloadView(View):
    name: str | None
    is_running: bool
    done: int  # bytes
    total: int
    failure: str | None
    kind: Kind
    place: str
    commands: list[str]  # They make a folder of models, on a computer that is online.


@router.get("/models")
async def download() -> DownloadView:
    name, source = downloads.name, downloads.source
    is_under_way = downloads.is_running and (downloads.done > 0 or not downloads.failure)
    return DownloadView(
        name=name,
        is_running=is_under_way,
        done=downloads.done,
        total=downloads.total,
        failure=None if is_under_way else downloads.failure,
        kind="usual" if source is None else "folder" if isinstance(source, Path) else "mirror",
        place=str(source or ""),
        commands=[
            command_for(one, pin.commit) for one, pin in PINNED.items() if one == name or one != _SELDOM
        ],
    )


@router.post("/models")
async def try_again(body: ModelSource, request: Request) -> DownloadView:
    place = "" if body.kind == "usual" else body.place.strip().strip('"')
    if body.kind == "mirror" and not _ADDRESS.fullmatch(place := place.rstrip("/")):
        raise InputError(Notice("bad_mirror", "Give the mirror's whole address, beginning with https://."))
    if body.kind == "folder" and not (place and os.path.isdir(place := os.path.expanduser(place))):
        raise InputError(Notice("no_folder", "The folder '{folder}' does not exist.", folder=place))
    remember(models_from=os.path.abspath(place) if body.kind == "folder" else place)
    recall_source()
    home = request.scope.get("home")

    def fetch() -> None:
        with suppress(ModelError):  # The page shows it.
            if downloads.name in PINNED:
                locate(downloads.name)
            books = [one for course in home.courses for one in course.open_books().values()] if home else None
            for state in [request.app.state.state] if books is None else books:
                state.background.retry()

    downloads.failure = None
    threading.Thread(target=fetch, name="download", daemon=True).start()
    return await download()


def recall_source() -> None:
    place = preferences().get("models_from")
    downloads.source = None if not place else place if _ADDRESS.fullmatch(place) else Path(place)
