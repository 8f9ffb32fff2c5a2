"""A team's server, and its people's clients."""

import subprocess
import sys
from urllib.parse import urlsplit

import httpx

from .pages import SMALL_MODEL, write_class

ASKED = {"reference": "It is less dense than water", "max_score": 4}
SCHEMED = {"scheme": "1. Water evaporates (1 mark)\n2. Vapour condenses (1 mark)", "max_score": 2}


def write_test(path, students=8):
    """Every student's name and id holds "Zq", which nothing else does."""
    questions = {
        "ice": (ASKED | {"question": "Why does ice float?"}, [f"ice idea {at}" for at in range(students)]),
        "rain": (
            SCHEMED | {"question": "How does rain form?"},
            [f"rain idea {at}" for at in range(students)],
        ),
    }
    text = write_class(path, questions).read_text("utf-8")
    for at in range(students):
        text = text.replace(f",s{at},", f",Zq{at},Zqname {at},")
    path.write_text(text.replace("student_id", "student_id,student_name", 1), "utf-8")
    return path


class TeamServer:
    """`markbook review --team`, in a process of its own."""

    def __init__(self, *arguments, verify=True):
        command = [sys.executable, "-m", "markbook", "review", "--team", "--no-browser", "--trust", "none"]
        command += map(str, ["--model", SMALL_MODEL, *arguments])
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.url, self._verify, self._clients = self.process.stdout.readline().strip(), verify, []
        assert self.url, self.process.stderr.read()

    def client(self, link=None):
        """As a browser that has opened the link."""
        base = self.url.partition("#")[0]
        client = httpx.Client(base_url=base, timeout=120, trust_env=False, verify=self._verify)
        self._clients.append(client)
        if link:
            reply = client.post("enter", headers={"Markbook-Link": secret_of(link)})
            client.params = reply.raise_for_status().json()
        return client

    def kill(self):
        """Gives what it logged."""
        for client in self._clients:
            client.close()
        self.process.kill()
        return self.process.communicate()[1] if not self.process.stderr.closed else ""


def secret_of(link):
    return urlsplit(link).fragment.removeprefix("link=")


def invite(lead, name):
    return lead.post("api/team/link", json={"name": name}).raise_for_status().json()["link"]


def look(client, **looking):
    return client.get("api/screen", params={**client.params, "in_batches": False, **looking})


def mark_next(client, score, question=1, **more):
    """Gives the card that was marked, and the reply."""
    card = look(client, question=question).json()["card"]
    reply = client.post("api/mark", json={"seen": card["seen"], "score": score, **more})
    return card, reply.raise_for_status()
