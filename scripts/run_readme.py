"""Run a README's `markbook` commands in the current folder, with the Markbook that this Python has installed."""

import os
import re
import shlex
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

# A server runs until it is stopped. These are the flags that keep it out of the way, and the pages that it must give.
SERVERS = {
    "open": (["course", "--no-browser"], ["/", "/static/course.js", "/api/tests"]),
    "serve": (["--port", "0"], ["/health", "/docs", "/openapi.json"]),
}
PATIENCE = 120  # seconds


def commands(readme: str) -> list[list[str]]:
    blocks = "".join(re.findall(r"^```sh\n(.*?)^```", readme, re.MULTILINE | re.DOTALL)).replace("\\\n", " ")
    return [
        shlex.split(line, comments=True)[1:] for line in blocks.splitlines() if line.startswith("markbook ")
    ]


def visit(command: list[str | Path], pages: list[str]) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            address = urlsplit(server.stdout.readline().strip())
            if not address.netloc:
                sys.exit("The server stopped before it printed its address.")
            for page in pages:
                direct.open(address._replace(path=page).geturl(), timeout=PATIENCE).close()
        finally:
            server.kill()


def main(readme: Path) -> None:
    program, found = Path(sys.executable).with_name("markbook"), commands(readme.read_text("utf-8"))
    if not found:
        sys.exit(f"{readme} has no commands to run.")
    os.environ["MARKBOOK_DATA"] = os.path.abspath("data")  # Or the app would remember this folder.
    for arguments in found:
        started = time.monotonic()
        if arguments[0] in SERVERS:
            flags, pages = SERVERS[arguments[0]]
            visit([program, *arguments, *flags], pages)
        else:
            subprocess.run([program, *arguments], check=True, stdout=subprocess.DEVNULL)
        print(f"ok, {time.monotonic() - started:.0f} s: markbook {shlex.join(arguments)}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
