import json
import posixpath
from random import Random
from urllib.parse import unquote, urlsplit

from deskgym import Alternative, Check, Evidence, NearMiss, Probe, Scenario, Task, Verdict
from deskgym.authoring import setup
from deskgym.authoring.compare import equal
from deskgym.authoring.files import Home, file, parsing
from deskgym.authoring.settings import jsonc
from deskgym.suite._tags import tags
from deskgym.suite._world import PROJECTS
from deskgym.suite.vscode._editor import command, opened

FOLDER = "Documents/code"
WORKSPACE = f"{FOLDER}/daily.code-workspace"
SERVICES = ("billing", "catalogue", "checkout", "gateway", "ledger", "mailer", "reviews", "search", "shipping")


def entered(folder: str) -> list[str]:
    """In the folder picker, which loses track of a path that is typed quickly."""
    item = f"{folder!r}, role='list-item'"
    return [f"wait({item})", f"click({item})", f"wait({item}, gone=True)"]


def build(rng: Random) -> Scenario:
    team, former, third = rng.sample(PROJECTS, 3)
    names = rng.sample(SERVICES, 9)
    owners = dict(zip(names, [team] * 3 + [former] * 2 + [third] * 4, strict=True))
    places = {name: f"services/{name}" for name in names} | {names[1]: f"platform/{names[1]}"}
    table = "".join(f"| {name} | {owners[name]} | code/{places[name]} |\n" for name in sorted(names))
    files = {f"{path}/README.md": f"# {name.title()}\n" for name, path in places.items()}
    files |= {f"{path}/main.py": f"PORT = {rng.randint(8000, 8999)}\n" for path in places.values()}
    files[f"services/{names[1]}/README.md"] = "This copy is no longer kept up. See the handbook.\n"
    files["handbook/owners.md"] = f"# Who owns what\n\n| Service | Team | Folder |\n|---|---|---|\n{table}"
    settings = {"editor.tabSize": rng.choice([2, 8]), "explorer.compactFolders": False}
    start = ["handbook", *sorted(places[name] for name in (names[0], names[3], names[4]))]
    wanted = ["handbook", *(places[name] for name in names[:3])]

    def workspace(folders: list[str], **more: object) -> str:
        return json.dumps({"folders": [{"path": path} for path in folders], "settings": settings} | more, indent=4)

    home = Home(
        {f"{FOLDER}/{path}": it for path, it in files.items()} | {WORKSPACE: workspace(start)}, results=[WORKSPACE]
    )
    result, root = file(WORKSPACE), home.path(FOLDER)

    def folders(evidence: Evidence) -> Verdict:
        with parsing("workspace"):
            listed = jsonc(evidence[result], {})["folders"]
            paths = [it["path"] if "path" in it else unquote(urlsplit(it["uri"]).path) for it in listed]
            found = {posixpath.relpath(posixpath.join(root, path), root) for path in paths}
        return equal("The list of folders", sorted(found), sorted(wanted))

    def kept(evidence: Evidence) -> Verdict:
        return equal("The workspace's block of settings", jsonc(evidence[result], {}).get("settings"), settings)

    def having(paths: list[str]) -> dict[Probe, str]:
        return {result: workspace(paths)}

    def remove(name: str) -> list[str]:
        return [
            *command("Workspaces: Remove Folder from Workspace..."),
            "wait('Select workspace folder')",
            rf"type('{name}\n')",
            f"wait({name!r}, role='tree-item', gone=True)",
        ]

    def add(name: str) -> list[str]:
        return [
            *command("Workspaces: Add Folder to Workspace..."),
            *(turn for part in places[name].split("/") for turn in entered(part)),
            "click('Add', role='push-button')",
            f"wait({name!r}, role='tree-item')",
        ]

    return Scenario(
        instruction=f"I have moved to team {team}. Update my open workspace, daily.code-workspace, so that its folders "
        "are the handbook and each service that the handbook says my new team owns, and no others. Keep the "
        "workspace's settings, and do not change or delete any of the code.",
        setup=[home.write, setup.start("code", home.path(WORKSPACE), window="daily", element="owners.md")],
        checks=[Check("folders", [result], folders), Check("settings kept", [result], kept), home.untouched],
        solution=[
            *opened("owners.md"),
            *(turn for name in names[3:5] for turn in remove(name)),
            *(turn for name in names[1:3] for turn in add(name)),
        ],
        alternatives=[Alternative("whole paths, in another order", having([f"{root}/{it}/" for it in wanted[::-1]]))],
        near_misses=[
            NearMiss("a service is missing", "folders", having(wanted[:-1])),
            NearMiss("the handbook is gone", "folders", having(wanted[1:])),
            NearMiss("a former one stays", "folders", having([*wanted, places[names[3]]])),
            NearMiss("the stale copy", "folders", having(["handbook", *(f"services/{name}" for name in names[:3])])),
            NearMiss("the parent folder instead", "folders", having(["handbook", "services", places[names[1]]])),
            NearMiss("the settings are lost", "settings kept", {result: workspace(wanted, settings={})}),
            NearMiss("code is deleted", "other files", home.edited(remove=[f"{FOLDER}/{places[names[3]]}/main.py"])),
        ],
    )


TASK = Task(
    id="vscode/update-workspace",
    domain="vscode",
    build=build,
    version=2,
    max_steps=80,
    tags=tags("medium", "organising", "lookup", terminal=True),
)
