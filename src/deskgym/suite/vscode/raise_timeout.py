import json
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring import setup
from deskgym.authoring.compare import equal, same_items
from deskgym.authoring.files import Home, file, parsing, replaced, text
from deskgym.grading.data import toml_value
from deskgym.suite._tags import tags

PROJECT = "Documents/gateway"
PATH = f"{PROJECT}/services.toml"
CONFIG = file(PATH)
SERVICES = ("billing", "catalogue", "checkout", "mailer", "reviews", "search", "shipping")


def build(rng: Random) -> Scenario:
    services = {
        name: {"host": f"{name}.internal", "retries": rng.randint(1, 5), "timeout_seconds": rng.randint(5, 30)}
        for name in rng.sample(SERVICES, 5)
    }
    chosen, seconds = rng.choice(list(services)), rng.randint(45, 180)
    lines = []
    for name, settings in services.items():
        lines += [f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in settings.items()), ""]
    home = Home({PATH: "\n".join(lines), f"{PROJECT}/README.md": "# Gateway\n"}, results=[PATH])
    timeout, raised = f"{chosen}.timeout_seconds", f"timeout_seconds = {seconds}"
    others = {f"{name}.{key}": value for name, settings in services.items() for key, value in settings.items()}
    del others[timeout]

    def found(evidence: Evidence) -> dict[str, object]:
        with parsing("TOML file of services"):
            tables = toml_value(text(evidence[CONFIG]))
            return {f"{name}.{key}": value for name, table in tables.items() for key, value in table.items()}

    def unchanged(evidence: Evidence) -> Verdict:
        return same_items("The other settings", {k: v for k, v in found(evidence).items() if k != timeout}, others)

    def retyping(removal: str, text: str) -> list[str]:
        return [
            "double_click('services.toml')",
            "wait(window='services.toml')",
            "hotkey('ctrl', 'g')",
            rf"type('{lines.index(f'[{chosen}]') + 4}\n')",
            "press('end')",
            removal,
            f"type({text!r})",
            "hotkey('ctrl', 's')",
        ]

    return Scenario(
        instruction=f"In the open project's services.toml, raise the timeout of the {chosen} service to {seconds} "
        "seconds. Change no other setting, and save the file.",
        setup=[home.write, setup.start("code", home.path(PROJECT), window="gateway", element="services.toml")],
        checks=[
            Check("timeout", [CONFIG], lambda evidence: equal(timeout, found(evidence).get(timeout), seconds)),
            Check("other settings", [CONFIG], unchanged),
            home.untouched,
        ],
        solution=retyping("hotkey('ctrl', 'backspace')", str(seconds)),
        alternatives=[
            Alternative("with a comment", {CONFIG: replaced(raised, f"timeout_seconds={seconds}  # raised")}),
            Alternative(
                "the line is typed anew", solution=retyping("hotkey('shift', 'home')", f"timeout_seconds={seconds}")
            ),
        ],
        near_misses=[
            NearMiss("not saved", "timeout", {CONFIG: "\n".join(lines)}),
            NearMiss("as text", "timeout", {CONFIG: replaced(raised, f'timeout_seconds = "{seconds}"')}),
            NearMiss(
                "a setting is added", "other settings", {CONFIG: replaced(raised, f"{raised}\ntimeout = {seconds}")}
            ),
            NearMiss(
                "the key is there twice",
                ["timeout", "other settings"],
                {CONFIG: replaced(raised, f"{raised}\n{raised}")},
            ),
            NearMiss("retries are changed", "other settings", {CONFIG: replaced("retries = ", "retries = 1", 1)}),
        ],
    )


TASK = Task(
    id="vscode/raise-timeout", domain="vscode", build=build, version=2, tags=tags("easy", "editing", terminal=True)
)
