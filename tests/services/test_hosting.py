import pytest
from flask import Flask, request
from helpers import shell

import deskgym
from deskgym import Check, HarnessError, Scenario, Task, Verdict
from deskgym.desktop import setup
from deskgym.services.site import Site

URL = "https://www.notes.example"


def build(rng):
    app, notes = Flask(__name__), []
    app.post("/", endpoint="add")(lambda: notes.append(request.form["note"]) or "noted")
    app.get("/", endpoint="show")(lambda: " ".join(notes))
    app.get("/broken", endpoint="broken")(lambda: 1 / 0)
    features = "[isSecureContext, 'clipboard' in navigator, Notification.permission != 'denied']"
    app.get("/features", endpoint="features")(lambda: f"<script>document.title = 'has ' + {features}</script>")
    site = Site("www.notes.example", app, lambda: notes)
    check = Check("notes", [site.probe], lambda evidence: Verdict(1, " ".join(site.read(evidence))))
    return Scenario(instruction="Note.", setup=[], checks=[check], services=[site])


@pytest.mark.fault("shared-site-state")
def test_a_site_is_trusted_belongs_to_one_episode_and_fails_as_an_error(provider):
    task = Task(id="test/site", domain="test", build=build)
    with deskgym.make(task, provider=provider) as one, deskgym.make(task, provider=provider) as other:
        one.reset(seed=0)
        other.reset(seed=0)
        assert shell(one.desktop, f"curl -sS -d note=first {URL}") == "noted"
        assert shell(one.desktop, "curl -sSL http://www.notes.example") == "first"
        assert shell(other.desktop, f"curl -sS {URL}") == ""

        status = "curl -s -o /dev/null -w '%{http_code}'"
        assert shell(one.desktop, f"{status} -H 'Host: other.example' {URL}") == "404"
        assert shell(one.desktop, f"{status} -X POST -H 'Content-Length: 99999999' {URL}") == "413"
        shell(one.desktop, "for port in 80 443; do head -c 999 /dev/urandom > /dev/tcp/127.0.0.1/$port; done")
        assert one.grade().checks[0].reason == "first"

        shell(other.desktop, f"curl -s {URL}/broken")
        with pytest.raises(HarnessError, match=r"www\.notes\.example failed on GET '/broken'"):
            other.step("DONE")


@pytest.mark.fault("insecure-context")
def test_a_site_is_a_secure_context_with_clipboard_and_notifications(provider):
    with deskgym.make(Task(id="test/site", domain="test", build=build), provider=provider, session="light") as env:
        env.reset(seed=0)
        setup.start("google-chrome", "http://www.notes.example/features", window="has ")(env.desktop)
        assert env.desktop.windows()[-1].title.startswith("has true,true,true")
