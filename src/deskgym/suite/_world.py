"""The made-up people, places and paperwork that fill the tasks. Tasks draw from these lists, so changing one changes
what every seed gives, and needs new task versions."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from random import Random

from deskgym.suite._material import FIRMS

GIVEN = (
    "Amara", "Bruno", "Carmen", "Dmitri", "Elif", "Farid", "Greta", "Hiro", "Imani", "Jonas", "Keira", "Luca",
    "Maren", "Nikhil", "Odile", "Pavel", "Quinn", "Rosa", "Stefan", "Tamsin", "Umar", "Vera", "Wendell", "Ximena",
    "Yusuf", "Zofia", "Anders", "Bianca", "Caleb", "Dalia", "Emil", "Freya", "Gustavo", "Helga", "Ivan", "Jolene",
    "Kwame", "Leila", "Mateo", "Nora",
)  # fmt: skip
FAMILY = (
    "Abbott", "Bergstrom", "Castillo", "Devereux", "Eriksen", "Fontaine", "Gallagher", "Haddad", "Ivanova", "Jansen",
    "Kowalski", "Lindqvist", "Moreau", "Nakamura", "Okafor", "Petrov", "Quigley", "Rahman", "Santoro", "Thackeray",
    "Ueda", "Varga", "Whitlock", "Yilmaz", "Zielinski", "Acheson", "Brandt", "Chaudhry", "Dubois", "Esposito",
    "Farrow", "Grunwald", "Holloway", "Iqbal", "Jovanovic", "Kessler", "Lombardi", "Mensah", "Novak", "Ortega",
)  # fmt: skip
TOWNS = (
    "Albany", "Boise", "Boulder", "Dayton", "Duluth", "Eugene", "Fresno", "Madison", "Omaha", "Raleigh", "Reno",
    "Savannah", "Spokane", "Tacoma", "Tucson", "Tulsa",
)  # fmt: skip
STREETS = ("Alder Road", "Canal Street", "Foundry Lane", "Harbor Way", "Juniper Drive", "Mill Street", "Quarry Road")
_SHORT = {"rd": "road", "st": "street", "ln": "lane", "dr": "drive"}
DEPARTMENTS = ("Design", "Engineering", "Finance", "Logistics", "Marketing", "Purchasing", "Sales", "Support")
PROJECTS = (
    "Atlas",
    "Beacon",
    "Cedar",
    "Delta",
    "Ember",
    "Fjord",
    "Garnet",
    "Heron",
    "Indigo",
    "Jasper",
    "Kite",
    "Lumen",
)
PRODUCTS = (
    "Desk lamp", "Office chair", "Whiteboard", "Stapler", "Monitor stand", "Label printer", "Paper shredder",
    "Filing cabinet", "Headset", "Webcam", "Keyboard", "Laminator", "Toner cartridge", "Notebook", "Cable tray",
    "Footrest", "Wall clock", "Projector", "Docking station", "Flip chart",
)  # fmt: skip
_SUBJECTS = (
    "The {department} team", "Our office in {town}", "{firm}", "The steering group", "The {project} project",
    "The new supplier", "{person}", "The night shift",
)  # fmt: skip
_PREDICATES = (
    "has asked for {n} more days to finish the review", "will report back at the next monthly meeting",
    "handled {n} open requests in the last week", "expects deliveries to return to normal soon",
    "agreed to share the cost of the trial", "found {n} entries that need a second look",
    "is waiting for a decision on the budget", "wants the handover notes in writing",
    "has moved the stock count to a quieter week", "raised no objection to the revised schedule",
    "trained {n} colleagues on the new procedure", "keeps a copy of every signed order",
)  # fmt: skip
_PAPERS = ("meeting notes", "todo", "phone list", "ideas", "call log", "packing list", "handover", "reading list")


@dataclass(frozen=True)
class Person:
    given: str
    family: str

    @property
    def name(self) -> str:
        return f"{self.given} {self.family}"

    def address(self, domain: str = "northgate.example") -> str:
        return f"{self.given}.{self.family}@{domain}".lower()


def spelt_out(address: str) -> str:
    """In lower case, with `street` for `St.`."""
    return re.sub(rf"\b({'|'.join(_SHORT)})\b\.?", lambda found: _SHORT[found[1]], address.casefold())


def people(rng: Random, count: int) -> list[Person]:
    """Up to 40, no two of whom share a given or a family name."""
    return [Person(*pair) for pair in zip(rng.sample(GIVEN, count), rng.sample(FAMILY, count), strict=True)]


def day(rng: Random, year: int = 2025) -> date:
    return date(year, 1, 1) + timedelta(days=rng.randrange(365))


def phone(rng: Random) -> str:
    """From the range that is reserved for fiction."""
    return f"{rng.randint(201, 989)}-555-01{rng.randrange(100):02}"


def sentence(rng: Random) -> str:
    return f"{rng.choice(_SUBJECTS)} {rng.choice(_PREDICATES)}.".format(
        department=rng.choice(DEPARTMENTS),
        town=rng.choice(TOWNS),
        firm=rng.choice(FIRMS),
        project=rng.choice(PROJECTS),
        person=people(rng, 1)[0].name,
        n=rng.randint(3, 40),
    )


def paragraph(rng: Random, sentences: int = 4) -> str:
    return " ".join(sentence(rng) for _ in range(sentences))


def clutter(rng: Random, folder: str, count: int = 4, year: int = 2025) -> dict[str, str]:
    """Up to eight small files that have nothing to do with the task, by path. Some names bear a day of `year`."""
    files = {}
    for paper in rng.sample(_PAPERS, count):
        names = [paper, paper.title(), paper.replace(" ", "_"), f"{paper} (old)", f"{paper} {day(rng, year)}"]
        name = rng.choice(names)
        files[f"{folder}/{name}.txt"] = "\n\n".join(paragraph(rng, 3) for _ in range(rng.randint(2, 5))) + "\n"
    return files
