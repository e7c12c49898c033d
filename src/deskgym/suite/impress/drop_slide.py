from random import Random

import pptx

from deskgym import Check, Evidence, Scenario, Task, Verdict
from deskgym.desktop import setup
from deskgym.grading import probes, readers
from deskgym.grading.verdicts import equal
from deskgym.suite._material import FIRMS, saved
from deskgym.suite._tags import tags

PATH = "/home/user/Documents/suppliers.pptx"
DECK = probes.file(PATH)


def build(rng: Random) -> Scenario:
    slides = [
        [firm, f"Orders this year: {rng.randint(20, 400)}\nDelivered on time: {rng.randint(70, 99)}%"]
        for firm in rng.sample(FIRMS, rng.randint(5, 7))
    ]
    dropped = rng.randrange(1, len(slides))
    deck = pptx.Presentation()
    for texts in slides:
        for shape, text in zip(deck.slides.add_slide(deck.slide_layouts[1]).placeholders, texts, strict=True):
            shape.text = text

    def remaining(evidence: Evidence) -> Verdict:
        with readers.parsing("presentation"):  # The library reads slides only when they are asked for.
            found = [
                [shape.text_frame.text for shape in slide.shapes if shape.has_text_frame]
                for slide in readers.presentation(evidence[DECK]).slides
            ]
        return equal("The slides' text", found, slides[:dropped] + slides[dropped + 1 :])

    return Scenario(
        instruction=f"We no longer buy from {slides[dropped][0]}. Delete its slide from suppliers.pptx, keep the "
        "others as they are, and save the file.",
        setup=[setup.write_files({PATH: saved(deck.save)}), setup.start("libreoffice", PATH, window="suppliers.pptx")],
        checks=[Check("slide deleted", [DECK], remaining)],
        solution=[
            f"press('pagedown', count={dropped})",
            "click('Slide', role='menu')",
            "click('Delete Slide')",
            "hotkey('ctrl', 's')",
        ],
    )


TASK = Task(id="impress/drop-slide", domain="impress", build=build, tags=tags("easy", "editing"))
