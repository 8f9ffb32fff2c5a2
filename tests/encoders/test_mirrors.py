"""A pinned model from a mirror or a folder that the user chose."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from markbook.encoders.downloads import Downloads, checksum_of, downloads
from markbook.encoders.pretrained import PINNED, Pin, locate
from markbook.errors import InputError

NAME, COMMIT = "school/tiny", "a" * 40
FILES = {"config.json": b"{}", "model.safetensors": bytes(range(256)) * 40, "tokenizer.json": b"[]"}


@pytest.fixture(autouse=True)
def shelf(tmp_path, monkeypatch):
    """It holds the model. The hub's cache is empty, and no host but loopback can be looked up."""
    folder, look_up, others = tmp_path / "models" / "tiny", socket.getaddrinfo, []
    folder.mkdir(parents=True)
    for name, content in FILES.items():
        (folder / name).write_bytes(content)

    def only_loopback(host, *arguments, **options):
        if host != "127.0.0.1":
            others.append(host)
            raise socket.gaierror
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setitem(PINNED, NAME, Pin(COMMIT, tuple(FILES), "", "", checksum_of(folder, list(FILES))))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_XET", False)
    monkeypatch.setenv("HF_TOKEN", "hf_hers")
    for name, value in vars(Downloads()).items():
        monkeypatch.setattr(downloads, name, value)
    yield folder.parent
    assert not others


def contents(model):
    return {path.name: path.read_bytes() for path in model.folder.iterdir()}


def test_a_mirror_is_asked_once_for_the_pinned_commit_and_gets_no_token(mirror):
    mirror.files, downloads.source = FILES | {"extra.json": b"{}"}, mirror.url
    model = locate(NAME)
    assert (model.pinned, contents(model)) == (NAME, FILES)
    assert downloads.done == downloads.total == sum(map(len, FILES.values()))
    assert all(COMMIT in path and token is None for path, token in mirror.asked)
    mirror.asked.clear()
    assert locate(NAME) == model and not mirror.asked


def test_one_changed_byte_is_refused_and_the_next_try_starts_afresh(mirror):
    weights = bytearray(FILES["model.safetensors"])
    weights[5000] ^= 1
    mirror.files, downloads.source = FILES | {"model.safetensors": bytes(weights)}, mirror.url
    for _ in range(2):
        with pytest.raises(InputError, match="not the ones"):
            locate(NAME)
    assert (downloads.failure.code, downloads.is_running) == ("model_differs", False)
    mirror.files = FILES
    assert contents(locate(NAME)) == FILES and downloads.failure is None


def test_a_failure_says_how_to_use_a_mirror_or_a_folder(mirror):
    downloads.source = mirror.url
    with pytest.raises(InputError, match=r"HF_ENDPOINT.*MARKBOOK_MODELS") as caught:
        locate(NAME)
    assert "use a mirror or a folder" in caught.value.on_page() and "HF_" not in caught.value.on_page()


def test_a_slow_download_gives_way_to_another_source(mirror, shelf):
    mirror.files, downloads.source = FILES | {"model.safetensors": bytes(2_000_000)}, mirror.url
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(locate, NAME)
        while not (downloads.done or slow.done()):
            time.sleep(0.01)
        downloads.source = shelf
        mirror.finish.set()
        assert slow.exception().message.parameters["cause"] == "InterruptedError"
    assert downloads.failure is None and contents(locate(NAME)) == FILES


def test_a_chosen_folder_is_copied_so_that_its_drive_can_be_unplugged(shelf):
    downloads.source = shelf.parent
    with pytest.raises(InputError, match="could not be copied"):
        locate(NAME)
    downloads.source = shelf
    locate(NAME)
    shelf.rename(shelf.with_name("unplugged"))
    assert contents(locate(NAME)) == FILES
