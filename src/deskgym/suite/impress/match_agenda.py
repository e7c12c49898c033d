from itertools import combinations, dropwhile
from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.slides import Deck, hide, keep, rewrite, set_lines, set_notes
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import DEPARTMENTS, people, sentence
from deskgym.suite.impress._decks import SAVE, TOPICS, bullets, home_of, house_deck, menu, turn_to

PATH, ORDER = "Documents/team-meeting.pptx", "slides in order"


def build(rng: Random) -> Scenario:
    topics, speakers = rng.sample(TOPICS, 7), people(rng, 7)
    agenda = [f"{topic} ({speaker.given})" for topic, speaker in zip(topics, speakers, strict=True)]
    double = rng.choice(topics)
    groups = [[topic, f"{topic} (continued)"] if topic == double else [topic] for topic in topics]
    mixed = groups
    while any(list(four) == sorted(four) for four in combinations(map(groups.index, mixed), 4)):
        mixed = rng.sample(groups, 7)  # Until at least four topics have to move.
    cover = f"{rng.choice(DEPARTMENTS)} team meeting"
    before, after = (
        [cover, "Agenda", *(title for group in each for title in group), "Questions"] for each in (mixed, groups)
    )
    pages = [("Agenda", agenda), *((title, bullets(rng, rng.randint(2, 4))) for title in before[2:-1])]
    notes = [set_notes(number, sentence(rng)) for number in (3, 6)]
    deck = Deck(PATH, house_deck(cover, "Northgate", [*pages, ("Questions", ["Thank you for coming"])], *notes))
    home = home_of(rng, deck)

    moves, order, at, rest = [], list(before), 2, iter(before)
    for title in dropwhile(lambda title: title in rest, after):  # Those that are in order at the front can stay.
        moves += [*turn_to(order.index(title) + 1, title, at=at), *menu("Slide", "Move", "Slide to End")]
        order.remove(title)
        order.append(title)
        at = len(order)
    numbers, second = list(range(1, 12)), after.index(f"{double} (continued)") + 1
    swapped = [*numbers[: second - 2], second, second - 1, *numbers[second:]]

    return Scenario(
        instruction="The agenda in team-meeting.pptx has been reshuffled, and the slides no longer follow it. Put the "
        "topic slides in the agenda's order, between the agenda and the closing slide. A topic's continuation belongs "
        "right after its first slide. Don't change what is on any slide, and save the file.",
        setup=[home.write, opened(PATH)],
        checks=[deck.titles(ORDER, after), deck.unchanged(order=False), home.untouched],
        solution=[*turn_to(2, "Agenda"), *moves, *SAVE],
        alternatives=[Alternative("by another program", deck.redone(keep(before.index(each) + 1 for each in after)))],
        near_misses=[
            NearMiss("the continuation comes first", ORDER, deck.edited(keep(swapped))),
            NearMiss("the closing slide is not last", ORDER, deck.edited(keep([1, 2, 11, *numbers[2:-1]]))),
            NearMiss("the first topic is last", ORDER, deck.edited(keep([1, 2, *numbers[3:-1], 3, 11]))),
            NearMiss("a slide is lost", ORDER, deck.edited(keep(n for n in numbers if n != second))),
            NearMiss("a slide is hidden", "rest unchanged", deck.edited(hide(second))),
            NearMiss("the agenda is edited", "rest unchanged", deck.edited(set_lines(2, agenda[0], agenda[::-1]))),
            NearMiss("notes are lost", "rest unchanged", deck.edited(set_notes(after.index(before[2]) + 1, ""))),
            NearMiss("a word is lost", "rest unchanged", deck.edited(rewrite(11, "Thank you", "Thank"))),
        ],
    )


TASK = Task(
    id="impress/match-agenda", domain="impress", build=build, version=2, max_steps=70, tags=tags("medium", "organising")
)
