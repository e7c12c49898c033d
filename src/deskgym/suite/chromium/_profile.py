"""A browser that has been in use: suppliers' sites, and the bookmarks and history that lead to them."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from deskgym import Check, NearMiss, Verdict
from deskgym.authoring.browser import BAR, BOOKMARKS, HISTORY, OTHER, Bookmark, Visit
from deskgym.authoring.compare import equal
from deskgym.authoring.web import Article
from deskgym.suite._world import paragraph

PAGES = (
    "Account", "Brochure", "Contacts", "Delivery times", "Invoices", "Manuals", "Offers", "Price list", "Returns",
    "Support", "Terms", "Warranty",
)  # fmt: skip
FOLDERS = (BAR, f"{BAR}/Purchasing", f"{BAR}/Purchasing/Quotes", f"{BAR}/Read later", OTHER)


def domain(firm: str) -> str:
    return f"{firm.lower().replace(' ', '')}.example"


def pages(rng: Random, firm: str, count: int = 6) -> list[Article]:
    """Some pages of a firm's site, titled "Page - Firm"."""
    return [
        Article(f"https://www.{domain(firm)}/{page.lower().replace(' ', '-')}", f"{page} - {firm}", paragraph(rng, 6))
        for page in rng.sample(PAGES, count)
    ]


def bookmarks(rng: Random, articles: Sequence[Article]) -> list[Bookmark]:
    """One for each article, dealt out to all the `FOLDERS`, which are in the list too."""
    folders = [Bookmark(*path.rsplit("/", 1)) for path in FOLDERS if "/" in path]
    dealt = enumerate(rng.sample(articles, len(articles)))
    return [*folders, *(Bookmark(FOLDERS[n % len(FOLDERS)], it.title, it.url) for n, it in dealt)]


def visits(rng: Random, articles: Sequence[Article]) -> list[Visit]:
    """One or two to each article, in the last three weeks."""
    return [Visit(it.url, it.title, rng.uniform(2, 500)) for it in articles for _ in range(rng.choice([1, 1, 2]))]


def history_kept(kept: Sequence[Visit]) -> Check:
    """Further visits do not count."""

    def judge(found: list[Visit]) -> Verdict:
        lost = Counter(it.url for it in kept) - Counter(it.url for it in found)
        return equal("The list of pages that lost visits", sorted(lost), [])

    one_lost = HISTORY.edited(lambda found: [it for it in found if it.url != kept[0].url])
    misses = [NearMiss("another page is gone from the history", "history kept", one_lost)]
    return Check("history kept", HISTORY.probes, lambda evidence: judge(HISTORY.read(evidence)), misses)


def bookmarks_kept(marks: Sequence[Bookmark]) -> Check:
    def judge(found: list[Bookmark]) -> Verdict:
        return equal("The list of lost bookmarks", list(Counter(marks) - Counter(found)), [])

    misses = [NearMiss("a bookmark is deleted", "bookmarks kept", BOOKMARKS.edited(lambda found: found[:-1]))]
    return Check("bookmarks kept", BOOKMARKS.probes, lambda evidence: judge(BOOKMARKS.read(evidence)), misses)
