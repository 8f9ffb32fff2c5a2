"""From a key press to the next answer, in Chromium, beside a request that only commits one row."""

import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import polars as pl
import uvicorn
from fastapi import FastAPI
from harness import data_set
from playwright.sync_api import expect, sync_playwright

from markbook.server.app.address import listen

ANSWERS, PRESSES = 500, 100

_PRESS = """async (key) => {
  const card = document.getElementById("card");
  const start = performance.now();
  const shown = new Promise((done) => new MutationObserver(done).observe(card, { childList: true }));
  // Enter saves a digit at once. Alone, it would wait to see whether it begins a longer number.
  for (const one of [key, "Enter"])
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: one, bubbles: true }));
  await shown;
  card.getBoundingClientRect();  // The new answer is laid out.
  return performance.now() - start;
}"""
_COMMIT = """async () => {
  const start = performance.now();
  await (await fetch("/commit", { method: "POST" })).json();
  return performance.now() - start;
}"""


def start_peer(path: Path) -> str:
    """The same framework, server, journal and disk."""
    app, address = FastAPI(), listen(0)
    database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    database.execute("CREATE TABLE rows (value)")
    app.post("/commit")(lambda: database.execute("INSERT INTO rows VALUES (1)").lastrowid)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    threading.Thread(target=server.run, args=([address.listener],), daemon=True).start()
    return f"http://127.0.0.1:{address.port}/openapi.json"


def key_presses() -> None:
    # No public question has so many answers, so those to several stand under the first.
    rows = (
        data_set("answers/scientsbank")
        .filter(split="train")
        .unique("answer", maintain_order=True)
        .head(ANSWERS)
    )
    rows = rows.select(pl.col("question", "reference").first(), "answer", "max_score")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        rows.write_csv(Path(folder, "class.csv"))
        command = [sys.executable, "-m", "markbook", "review", str(Path(folder, "class.csv")), "--no-browser"]
        command += ["--max-error", "0.05"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page, peer = browser.new_page(), browser.new_page()
                page.goto(server.stdout.readline().strip())
                peer.goto(start_peer(Path(folder, "peer.sqlite")))
                expect(page.locator("#activity")).to_contain_text("Up to date", timeout=600_000)
                times = []
                for press in range(PRESSES):
                    times.append((peer.evaluate(_COMMIT), page.evaluate(_PRESS, str(press % 2))))
                    # As fast as the page takes marks, so that many presses meet the grader at work.
                    page.wait_for_timeout(450 + 40 * (press % 5))
            finally:
                server.terminate()
    for name, share in (("median", 50), ("95th percentile", 95)):
        commit, key = np.percentile(times, share, axis=0)
        print(f"{name}: key press {key:.0f} ms, commit alone {commit:.0f} ms, ratio {key / commit:.1f}")
