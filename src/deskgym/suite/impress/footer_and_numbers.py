from random import Random
from typing import Any

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import same_items
from deskgym.authoring.slides import Box, Deck, Edit, Slide, add_text, remove, rewrite
from deskgym.suite._material import FIRMS
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite.impress._decks import SAVE, TOPICS, bullets, home_of, house_deck, menu

PATH, FOOTER, NUMBERS = "Documents/audit-findings.pptx", "footer", "slide numbers"
FOOT = Box(2, 17.6, 9, 1)


def unnumbered(number: int) -> Edit:
    def edit(deck: Any) -> None:
        for shape in deck.slides[number - 1].element.xpath(".//p:sp[.//a:fld[@type='slidenum']]"):
            shape.getparent().remove(shape)

    return edit


def build(rng: Random) -> Scenario:
    old, new = (f"NG-{number}-{rng.choice('ABCDEFGH')}" for number in rng.sample(range(1000, 9999), 2))
    pages = [(topic, bullets(rng, rng.randint(3, 5))) for topic in rng.sample(TOPICS, rng.randint(7, 10))]
    last = len(pages) + 1
    subtitle = f"Prepared for {rng.choice(FIRMS)}\nThis version replaces {old}\nDocument reference: {new}"
    deck = Deck(PATH, house_deck("Audit findings", subtitle, pages))
    home = home_of(rng, deck)

    def footed(slides: list[Slide]) -> Verdict:
        found = {f"slide {n}": slide.text("date", "footer") for n, slide in enumerate(slides[:last], 1)}
        return same_items("The footers", found, {f"slide {n}": new if n > 1 else "" for n in range(1, last + 1)})

    def numbered(slides: list[Slide]) -> Verdict:
        found = {f"slide {n}": "{slidenum}" in slide.text("number") for n, slide in enumerate(slides[:last], 1)}
        return same_items("Whether it is numbered", found, {f"slide {n}": n > 1 for n in range(1, last + 1)})

    return Scenario(
        instruction="audit-findings.pptx is going to be printed, and loose pages must be traceable. Give every slide "
        "except the cover an automatic slide number, and a footer that holds only this version's reference code, "
        "which is on the cover. No date, please, and the cover stays as it is. Save the file.",
        setup=[home.write, opened(PATH)],
        checks=[
            deck.check(FOOTER, footed),
            deck.check(NUMBERS, numbered),
            deck.unchanged({number: ["footer"] for number in range(1, last + 1)}),
            home.untouched,
        ],
        solution=[
            *menu("Insert", "Header and Footer..."),
            "wait('Apply to All')",
            "click('Footer', role='check-box')",
            "press('tab')",
            f"type({new!r})",
            "click('Slide number', role='check-box')",
            "click('Apply to All')",  # "Do not show on the first slide" is ticked from the start.
            "wait(window='Header and Footer', gone=True)",
            *SAVE,
        ],
        alternatives=[Alternative("a text box as a footer", deck.edited(remove(2, new), add_text(2, new, FOOT)))],
        near_misses=[
            NearMiss(
                "the replaced reference", FOOTER, deck.edited(*(rewrite(n, new, old) for n in range(2, last + 1)))
            ),
            NearMiss("with a label", FOOTER, deck.edited(rewrite(2, new, f"Reference: {new}"))),
            NearMiss("the last slide has no footer", FOOTER, deck.edited(remove(last, new))),
            NearMiss("a footer on the cover", FOOTER, deck.edited(add_text(1, new, FOOT))),
            NearMiss("a date as well", FOOTER, deck.edited(add_text(2, "03/04/2025", FOOT))),
            NearMiss("the last slide has no number", NUMBERS, deck.edited(unnumbered(last))),
            NearMiss("a typed number", [FOOTER, NUMBERS], deck.edited(unnumbered(2), add_text(2, "2", FOOT))),
            NearMiss("the reference is cut from the cover", "rest unchanged", deck.edited(rewrite(1, new, ""))),
        ],
    )


TASK = Task(id="impress/footer-and-numbers", domain="impress", build=build, version=2, tags=tags("easy", "layout"))
