from collections.abc import Sequence
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import chromium
from deskgym.authoring.compare import equal
from deskgym.authoring.files import Home, file, text
from deskgym.authoring.web import Article, SearchSite
from deskgym.suite._tags import tags
from deskgym.suite._world import clutter
from deskgym.suite.chromium._listings import TOPICS, articles
from deskgym.suite.chromium._moves import fill, follow


def listed(results: Sequence[Article]) -> str:
    return "".join(f"{it.title}\n{it.url}\n" for it in results)


def build(rng: Random) -> Scenario:
    topic, site = rng.choice(TOPICS), SearchSite(articles(rng))
    results, ads = site.results(topic), site.results(topic, sponsored=True)
    name = f"{topic.replace(' ', '-')}.txt"
    path = f"Documents/Research/{name}"
    home, saved = Home(clutter(rng, "Documents/Research"), results=[path]), file(f"~/{path}")
    right = listed(results[:3])

    def lines(content: str) -> list[str]:
        tidy = (" ".join(line.replace("’", "'").split()) for line in content.splitlines())
        parts = (line.removeprefix("https://").removesuffix("/").partition("/") for line in tidy if line)
        return [head.casefold() + slash + path for head, slash, path in parts]

    def noted(evidence: Evidence) -> Verdict:
        found, wanted = lines(text(evidence[saved])), lines(right)
        for number, (line, expected) in enumerate(zip(found, wanted, strict=False), start=1):
            if line != expected:
                return equal(f"Line {number}, not counting empty ones,", line, expected)
        return equal("The number of lines", len(found), len(wanted))

    wrong = {
        "the sponsored entries at the top": listed([*ads[:2], results[0]]),
        "the sponsored entry among the results": listed([*results[:2], ads[2]]),
        "in another order": listed(results[2::-1]),
        "addresses in capitals": "".join(f"{it.title}\n{it.url.upper()}\n" for it in results[:3]),
        "only two": listed(results[:2]),
        "a fourth": listed(results[:4]),
        "numbered": "".join(f"{n}. {listed([it])}" for n, it in enumerate(results[:3], start=1)),
        "without addresses": "\n".join(it.title for it in results[:3]),
        "without titles": "\n".join(it.url for it in results[:3]),
        "only the host of an address": right.replace(results[0].url, f"https://{results[0].host}"),
    }
    return Scenario(
        instruction=f'I am starting to read up on {topic}. Search Findwell for exactly "{topic}" and save the top '
        f"three results, not counting sponsored ones, in a new plain text file, {path}. Keep their order. For each, "
        "put its title on one line and its full address on the next, as the results show them, and write nothing else.",
        services=[site],
        setup=[home.write, chromium(site.url, window="Findwell")],
        checks=[Check("results", [saved], noted), home.untouched],
        solution=[
            *fill("Search the web", topic),
            *follow("Search", "results, page 1", "push-button"),
            "press('win')",
            "wait('Overview')",
            "type('gedit')",
            "wait('gedit', role='push-button')",
            "press('enter')",
            "wait(window='Untitled Document')",
            *(f"type({listed([it])!r})" for it in results[:3]),
            "hotkey('ctrl', 's')",
            "wait(window='Save As')",
            "hotkey('ctrl', 'a')",
            f"type({home.path(path)!r})",
            "press('enter')",
            f"wait(window={name!r})",
        ],
        alternatives=[
            Alternative("empty lines between them", {saved: "\r\n".join(listed([it]) for it in results[:3])}),
            Alternative("addresses as the address bar shows them", {saved: right.replace("https://", "").strip()}),
            Alternative("a byte order mark and a closing slash", {saved: f"\ufeff{right.strip()}/"}),
        ],
        near_misses=[
            *(NearMiss(fault, "results", {saved: content}) for fault, content in wrong.items()),
            NearMiss("never saved", "results", {saved: None}),
        ],
    )


TASK = Task(
    id="multi/save-top-results",
    needs=frozenset({"linux", "gnome"}),
    domain="multi",
    build=build,
    version=2,
    tags=tags("medium", "search", "transfer", "files"),
)
