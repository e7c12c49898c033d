"""Commands in this process, which spares the seconds that a new one takes to start. Their errors are raised."""

import json

import httpx
from typer.testing import CliRunner

from deskgym.cli import app


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, env={"COLUMNS": "160"}).stdout


def client_of(viewer):
    """An HTTP client that has the viewer's token."""
    headers = {"Authorization": f"Bearer {viewer.site.token}"}
    return httpx.Client(base_url=f"http://127.0.0.1:{viewer.port}", headers=headers, trust_env=False)


def report(*arguments):
    return json.loads(command("report", *arguments, "--json"))
