import unicodedata
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import HISTORY, Visit, chromium
from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.files import Home, file
from deskgym.authoring.pdfs import page_sizes, page_texts, text_pdf
from deskgym.authoring.web import Article, SearchSite
from deskgym.suite._tags import tags
from deskgym.suite._world import clutter
from deskgym.suite.chromium._listings import TOPICS, articles
from deskgym.suite.chromium._moves import choose, follow, press
from deskgym.suite.chromium._profile import history_kept

PAPERS = {"A4": (842, 595), "A3": (1191, 842), "Legal": (1008, 612)}


def plain(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text)))


def build(rng: Random) -> Scenario:
    (topic, *topics), paper = rng.sample(TOPICS, len(TOPICS)), rng.choice(list(PAPERS))
    site = SearchSite(articles(rng))
    last, *earlier = rng.sample(site.results(topic), 5)
    hours = rng.uniform(80, 150)
    visits = [Visit(last.url, last.title, hours)]
    visits += [Visit(it.url, it.title, hours + rng.uniform(2, 300)) for it in earlier]
    visits.append(Visit(earlier[0].url, earlier[0].title, hours + 330))
    visits += [Visit(it.url, it.title, rng.uniform(2, 450)) for each in topics for it in site.results(each)[:7]]
    path = f"Documents/Reading/{topic.replace(' ', '-')}.pdf"
    home, saved = Home(clutter(rng, "Documents/Reading"), results=[path]), file(f"~/{path}")
    width, height = PAPERS[paper]
    heading = f"Found 6 search results for '{topic}'"

    def content(evidence: Evidence) -> Verdict:
        found = " ".join(page_texts(evidence[saved]))
        missing = [it for it in last.text.split(".") if plain(it) not in plain(found)]
        return all_of(
            holds(plain(last.title) in plain(found), f"The PDF has the title {last.title!r}", found),
            equal("The list of missing sentences", missing, []),
        )

    def sheets(evidence: Evidence) -> Verdict:
        found = page_sizes(evidence[saved])
        right = all(abs(across - width) < 4 and abs(down - height) < 4 for across, down in found)
        return holds(right, f"The pages are {paper} in landscape, {width} by {height} points", found)

    def bare(evidence: Evidence) -> Verdict:
        found = plain(" ".join(page_texts(evidence[saved])))
        return holds(plain(last.host) not in found, "The PDF has no footer with the page's address")

    def printed(article: Article, size: tuple[int, int] = (width, height), footer: str = "") -> bytes:
        return text_pdf([f"# {article.title}\n{article.text}\n{footer}"], size=size)

    return Scenario(
        instruction=f"In the last few weeks I read several articles about {topic}, and the last one that I opened was "
        f"the best. Find it in the browser's history and print it to a PDF file, {path}, on {paper} paper in "
        "landscape, without the browser's headers and footers. Delete nothing from the history.",
        services=[site],
        setup=[home.write, HISTORY.write(visits), chromium(site.url, window="Findwell")],
        checks=[
            history_kept(visits),  # First, as it closes the browser, which by then has written the PDF.
            Check("article", [saved], content),
            Check("paper", [saved], sheets),
            Check("no headers", [saved], bare),
            home.untouched,
        ],
        solution=[
            "hotkey('ctrl', 'h')",
            "wait('Search history', role='entry')",
            "click('Search history', role='entry')",
            rf"type('{topic}\n')",
            f"wait({heading!r}, role='heading')",
            *follow(last.title, last.title),
            "hotkey('ctrl', 'p')",
            *choose("Layout", "Landscape"),
            *press("More settings", "Paper size"),
            "click('Headers and footers', role='check-box')",
            *choose("Paper size", paper),
            "click('More settings', role='push-button')",
            "wait('Paper size', gone=True)",
            "click('Save', role='push-button')",
            "wait(window='Save File')",
            "hotkey('ctrl', 'a')",
            rf"type('{home.path(path)}\n')",
            "wait(window='Save File', gone=True)",
            "wait('More settings', gone=True)",
        ],
        alternatives=[Alternative("other margins and fonts", {saved: printed(last)})],
        near_misses=[
            NearMiss("the article that was opened most often", "article", {saved: printed(earlier[0])}),
            NearMiss("only its start", "article", {saved: printed(Article(last.url, last.title, last.text[:40]))}),
            NearMiss("portrait", "paper", {saved: printed(last, (height, width))}),
            NearMiss("Letter paper", "paper", {saved: printed(last, (792, 612))}),
            NearMiss("with headers and footers", "no headers", {saved: printed(last, footer=f"{last.url} 1/1")}),
            NearMiss("saved as a web page", ["article", "paper", "no headers"], {saved: f"<h1>{last.title}</h1>"}),
        ],
    )


TASK = Task(
    id="chromium/print-from-history", domain="chromium", build=build, version=2, tags=tags("medium", "lookup", "export")
)
