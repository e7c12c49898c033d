from collections.abc import Sequence
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import chromium
from deskgym.authoring.compare import all_of, equal
from deskgym.authoring.documents import plain, same_lines
from deskgym.authoring.files import replaced
from deskgym.authoring.prose import mentions
from deskgym.authoring.wiki import Line, Wiki, read_page
from deskgym.core.grade import Change, Probe
from deskgym.suite._tags import tags
from deskgym.suite._world import DEPARTMENTS, paragraph
from deskgym.suite.multi._intranet import EDIT, PUBLISH, intranet, page, page_id
from deskgym.suite.writer._desk import Desk, find, switch_to
from deskgym.suite.writer._papers import paper
from deskgym.suite.writer._procedures import procedures

PATH, INDEX = "Documents/Operations/operations-manual.docx", "procedures:start"


def _published(title: str, steps: Sequence[str], sign: str = "-") -> str:
    return page(title, *(f"  {sign} {step}" for step in steps))


def _shown(markup: str) -> list[str]:
    found, number = [], 0
    for line in read_page(markup):
        number = 1 + number * (not line.spaced) if line.kind == "numbered" else 0
        label = f"step {number} at depth {line.depth}" if number else line.kind
        found.append(f"{label}: {plain(line.text).rstrip('.')}")
    return found


def build(rng: Random) -> Scenario:
    known, departments = procedures(rng, 6), sorted(rng.sample(DEPARTMENTS, 3))
    title, *others = rng.sample(list(known), 6)
    owners = dict(zip(others, [*departments, *departments], strict=False)) | {title: rng.choice(departments)}
    blocks = ["% Operations manual", paragraph(rng)]
    for name, steps in known.items():
        blocks += [f"# {name}", f"//Owner: {owners[name]}//", *(f"{n}. {step}" for n, step in enumerate(steps, 1))]
    desk, new = Desk(rng, PATH, start := paper(blocks)), page_id("procedures", title)
    listing = ["Each procedure is listed under the department that owns it."]
    for department, name in zip(departments, others, strict=False):
        listing += ["", f"===== {department} =====", "", f"  * [[{page_id('procedures', name)}]]"]
    index, heading = page("Procedures", *listing), f"===== {owners[title]} ====="
    pages = {page_id("procedures", name): _published(name, known[name]) for name in others[:3]}
    wiki = Wiki({INDEX: index, **pages, **intranet(rng, {INDEX: "Procedures"})})

    def copied(evidence: Evidence) -> Verdict:
        return same_lines("The page", _shown(wiki.page(evidence, new)), _shown(_published(title, known[title])))

    def index_lines(evidence: Evidence) -> list[Line]:
        return read_page(wiki.page(evidence, INDEX), INDEX)

    def linked(evidence: Evidence) -> Verdict:
        under, places, labels = "", [], []
        for line in index_lines(evidence):
            under = line.text if line.kind == "heading" else under
            places += [under] * line.links.count(new)
            labels += [line.text] * (line.links == (new,))
        return all_of(
            equal("The list of headings under which it is linked", places, [owners[title]]),
            mentions(" ".join(labels), lacks=others),
        )

    def index_kept(evidence: Evidence) -> Verdict:
        rest = [line for line in index_lines(evidence) if line.links != (new,)]
        found, wanted = ([f"{it.kind} {it.text} {it.links}" for it in side] for side in (rest, read_page(index, INDEX)))
        return same_lines("The rest of the index", found, wanted)

    def under(place: str, link: str) -> dict[Probe, Change]:
        return wiki.edited({INDEX: index.replace(f"{place}\n\n", f"{place}\n\n  * {link}\n")})

    elsewhere = f"===== {next(it for it in departments if it != owners[title])} ====="
    typed = f"====== {title} ======\n\n  - " + "\n".join(known[title])
    return Scenario(
        instruction=f'Publish the procedure "{title}" from operations-manual.docx on our wiki, which is open in the '
        f"browser, as the page {new}. Like the procedures that are already there, it has just its title as the heading "
        "and its steps, word for word, as a numbered list. Also link to it from the wiki's Procedures page, under the "
        "department that owns it, and change nothing else.",
        services=[wiki],
        setup=[chromium(wiki.url, window="Welcome"), *desk.setup],
        checks=[
            Check("page published", [wiki.probe], copied),
            Check("linked from the index", [wiki.probe], linked),
            Check("rest of the index", [wiki.probe], index_kept),
            wiki.untouched(new, INDEX),
            desk.worded("manual unchanged", start),
            desk.home.untouched,
        ],
        solution=[
            *find(title),
            *switch_to("Google Chrome"),
            "click('Procedures', role='link')",
            "wait(window='Procedures')",
            *EDIT,
            f"press('down', count={index.splitlines().index(heading) + 2})",
            "press('end')",
            rf"type('\n[[{new}]]')",
            *PUBLISH,
            f"click({new.partition(':')[2]!r}, role='link')",
            "wait('Create this page [e]')",
            "click('Create this page [e]')",
            *EDIT[1:3],
            f"type({typed!r})",
            *PUBLISH,
        ],
        alternatives=[
            Alternative("a relative link with a label, put first", under(heading, f"[[{title}|{title}]]")),
            Alternative("the page's address as the link", under(heading, wiki.url_of(new))),
            Alternative("a smaller heading", wiki.edited({new: replaced("======", "====")})),
        ],
        near_misses=[
            NearMiss("a step is missing", "page published", wiki.edited({new: _published(title, known[title][:-1])})),
            NearMiss("with the owner", "page published", wiki.edited({new: replaced("\n", "\nOwner: Sales\n", 1)})),
            NearMiss("bullets", "page published", wiki.edited({new: _published(title, known[title], "*")})),
            NearMiss("each step is number 1", "page published", wiki.edited({new: replaced("\n", "\n\n")})),
            NearMiss("no heading", "page published", wiki.edited({new: replaced("======", "")})),
            NearMiss("only previewed", "page published", wiki.edited({new: None})),
            NearMiss("not linked", "linked from the index", wiki.edited({INDEX: index})),
            NearMiss("under another department", "linked from the index", under(elsewhere, f"[[{new}]]")),
            NearMiss("labelled as another one", "linked from the index", under(heading, f"[[{new}|{others[0]}]]")),
            NearMiss("another link is broken", "rest of the index", wiki.edited({INDEX: replaced(min(pages), "old")})),
        ],
    )


TASK = Task(
    id="multi/publish-procedure",
    domain="multi",
    build=build,
    version=2,
    max_steps=70,
    tags=tags("hard", "transfer", "editing"),
)
