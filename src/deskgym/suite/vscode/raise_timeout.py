import json
import tomllib
from random import Random

from deskgym import Check, Evidence, Scenario, Task, Verdict
from deskgym.desktop import setup
from deskgym.grading import probes, readers
from deskgym.grading.verdicts import same_items
from deskgym.suite._tags import tags

PROJECT = "/home/user/Documents/gateway"
CONFIG = probes.file(f"{PROJECT}/services.toml")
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
    wanted = services | {chosen: services[chosen] | {"timeout_seconds": seconds}}

    def changed(evidence: Evidence) -> Verdict:
        with readers.parsing("TOML file"):
            found = tomllib.loads(readers.text(evidence[CONFIG]))
        return same_items("The services", found, wanted)

    return Scenario(
        instruction=f"In the open project's services.toml, raise the timeout of the {chosen} service to {seconds} "
        "seconds. Change no other setting, and save the file.",
        setup=[
            setup.write_files({f"{PROJECT}/services.toml": "\n".join(lines), f"{PROJECT}/README.md": "# Gateway\n"}),
            setup.start("code", PROJECT, window="gateway", element="services.toml"),
        ],
        checks=[Check("timeout", [CONFIG], changed)],
        solution=[
            "double_click('services.toml')",
            "wait(window='services.toml')",
            "hotkey('ctrl', 'g')",
            rf"type('{lines.index(f'[{chosen}]') + 4}\n')",
            "press('end')",
            "hotkey('ctrl', 'backspace')",
            f"type('{seconds}')",
            "hotkey('ctrl', 's')",
        ],
    )


TASK = Task(id="vscode/raise-timeout", domain="vscode", build=build, tags=tags("easy", "editing"))
