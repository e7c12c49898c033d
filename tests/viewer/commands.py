"""Commands in this process, which spares the seconds that a new one takes to start. Their errors are raised."""

import json

from typer.testing import CliRunner

from deskgym.cli import app


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, env={"COLUMNS": "160"}).stdout


def report(*arguments):
    return json.loads(command("report", *arguments, "--json"))
