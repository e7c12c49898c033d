from dataclasses import replace
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring import setup
from deskgym.authoring.compare import all_of, equal, holds, same_items
from deskgym.authoring.files import Home, file, text
from deskgym.grading.data import toml_value
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS
from deskgym.suite.vscode._editor import SAVE, at_line, command, editor, from_menu, opened
from deskgym.suite.vscode._git import Repository

PROJECT = "Documents/shipping"
ZONES, CARRIERS = "zones.toml", "carriers.txt"
FIRST, OURS, THEIRS = "Add the zones and carriers", "Update the zones after the survey", "Apply the new contracts"
Zones = dict[str, dict[str, int]]


def toml(zones: Zones) -> str:
    return "\n".join(f"[{town}]\n" + "".join(f"{k} = {v}\n" for k, v in zone.items()) for town, zone in zones.items())


def build(rng: Random) -> Scenario:
    towns, (*carriers, our_carrier, their_carrier) = rng.sample(TOWNS, 7), rng.sample(FIRMS, 7)
    base = {
        town: {
            "depot": rng.randint(1, 9),
            "price": rng.randrange(400, 1900, 5),
            "max_kg": 30,
            "days": rng.randint(2, 6),
        }
        for town in towns
    }
    ours, theirs, wanted = ({town: dict(zone) for town, zone in base.items()} for _ in range(3))
    disputed = rng.sample(["price", "days", rng.choice(["price", "days"])], 3)
    for town, key in zip(towns[::3], disputed, strict=True):
        ours[town][key], theirs[town][key] = (base[town][key] + step for step in rng.sample([1, 2, 3, 5], 2))
        wanted[town][key] = (theirs if key == "price" else ours)[town][key]
    ours[towns[1]]["price"] = wanted[towns[1]]["price"] = base[towns[1]]["price"] + 45
    theirs[towns[4]]["days"] = wanted[towns[4]]["days"] = base[towns[4]]["days"] - 1
    branch, repository = f"contracts-{rng.randint(20, 99)}", Repository(PROJECT)
    readme = {"README.md": "# Shipping\n\nThe checkout reads zones.toml and carriers.txt. Prices are in cents.\n"}
    paths = {name: f"{PROJECT}/{name}" for name in (ZONES, CARRIERS)}
    home = Home({f"{PROJECT}/README.md": readme["README.md"]}, results=list(paths.values()))

    def version(zones: Zones, *more: str) -> dict[str, str]:
        return {ZONES: toml(zones), CARRIERS: "".join(f"{name}\n" for name in (*carriers, *more))}

    def zones_are(content: str) -> Verdict:
        return same_items("The zones", toml_value(content), wanted)

    def carriers_are(content: str) -> Verdict:
        listed = sorted(filter(None, map(str.strip, content.splitlines())))
        return equal("The list of carriers", listed, sorted([*carriers, our_carrier, their_carrier]))

    def merged(evidence: Evidence) -> Verdict:
        tip = repository.tip(evidence)
        return all_of(
            holds({OURS, THEIRS} <= set(tip.history), "The history of main holds both sides' commits", tip.history),
            same_items("Its other files", {path: it for path, it in tip.files.items() if path not in paths}, readme),
        )

    def saved(evidence: Evidence) -> Verdict:
        return all_of(
            zones_are(text(evidence[file(paths[ZONES])])), carriers_are(text(evidence[file(paths[CARRIERS])]))
        )

    def resolved(number: int) -> list[str]:
        """From the last conflict up, so that each before it still takes five lines for one."""
        line = (18 + 4) * number + (3 if disputed[number] == "price" else 5)
        return [
            *at_line(line),
            *command(f"Merge Conflict: Accept {'Incoming' if disputed[number] == 'price' else 'Current'}"),
        ]

    def wrong(name: str, key: str, town: str, source: Zones) -> NearMiss:
        zones = wanted | {town: wanted[town] | {key: source[town][key]}}
        return NearMiss(name, "zones", repository.committed({ZONES: toml(zones)}))

    return Scenario(
        instruction=f"Merging {branch} into main stopped with conflicts. Where both sides changed the same value, "
        f"{branch} has the right price, and main has the right number of days. Keep the carriers that either side "
        "added, and all that merged by itself. Resolve the conflicts and commit the merge.",
        setup=[
            repository.create,
            *repository.commit(FIRST, readme | version(base)),
            repository.git("switch", "--create", branch),
            *repository.commit(THEIRS, version(theirs, their_carrier)),
            repository.git("switch", "main"),
            *repository.commit(OURS, version(ours, our_carrier)),
            setup.run("sh", "-c", f"cd {home.path(PROJECT)} && ! git merge {branch} && test -f .git/MERGE_HEAD"),
            home.write,
            editor(PROJECT),
        ],
        checks=[
            Check("zones", [repository.probe], lambda it: zones_are(repository.tip(it).files.get(ZONES, ""))),
            Check("carriers", [repository.probe], lambda it: carriers_are(repository.tip(it).files.get(CARRIERS, ""))),
            Check("merge committed", [repository.probe], merged),
            Check("working files", [file(path) for path in paths.values()], saved),
            home.untouched,
        ],
        solution=[
            *opened(ZONES),
            "wait('Accept Both Changes')",
            *(turn for number in (2, 1, 0) for turn in resolved(number)),
            "wait('Accept Both Changes', gone=True)",
            *SAVE,
            *opened(CARRIERS),
            "wait('Accept Both Changes')",
            "click('Accept Both Changes')",
            *SAVE,
            "hotkey('ctrl', 'shift', 'g')",
            *from_menu("'Merge Changes', role='tree-item'", "Stage All Merge Changes"),
            "wait('Merge Changes', gone=True)",
            "click('Continue Merge')",
            "wait('Publish Branch \"main\"')",
        ],
        alternatives=[
            Alternative(
                "the carriers in another order", repository.committed(version(wanted, their_carrier, our_carrier))
            ),
            Alternative(
                "mended in a further commit",
                repository.edited(lambda it: replace(it, history=["Merge (new)", *it.history])),
            ),
            Alternative("another message", repository.edited(lambda it: replace(it, message="Take in the contracts"))),
        ],
        near_misses=[
            wrong("main's price", "price", towns[3 * disputed.index("price")], ours),
            wrong("the branch's days", "days", towns[3 * disputed.index("days")], theirs),
            wrong("what merged by itself is lost", "price", towns[1], theirs),
            NearMiss("a marker is left", "zones", repository.committed({ZONES: toml(wanted) + "=======\n"})),
            NearMiss("a carrier is lost", "carriers", repository.committed(version(wanted, our_carrier))),
            NearMiss(
                "a plain commit", "merge committed", repository.edited(lambda it: replace(it, history=[OURS, FIRST]))
            ),
            NearMiss(
                "rebased",
                "merge committed",
                repository.edited(lambda it: replace(it, history=[f"{OURS} (new)", THEIRS, FIRST])),
            ),
            NearMiss(
                "a carrier twice",
                "carriers",
                repository.committed(version(wanted, our_carrier, their_carrier, our_carrier)),
            ),
            NearMiss("a backup is committed", "merge committed", repository.committed({f"{ZONES}.orig": ""})),
            NearMiss("the working file is not resolved", "working files", {file(paths[ZONES]): toml(ours)}),
        ],
    )


TASK = Task(
    id="vscode/resolve-merge",
    domain="vscode",
    build=build,
    version=2,
    max_steps=100,
    tags=tags("hard", "coding", "editing", terminal=True),
)
