"""What surrounds a workflow: small talk in the chat, and a calendar that is in use."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from random import Random

from deskgym.authoring.calendar import Appointment, Calendar
from deskgym.authoring.web import Chat, Post
from deskgym.suite._world import Person, sentence

ROOMS = ("Birch Room", "Cedar Room", "Maple Room", "Oak Room", "Willow Room")
_ROUTINE = ("Team breakfast", "Budget call", "Stock count", "Supplier visit", "Safety walk", "Training")


def talk(rng: Random, speakers: Sequence[Person], count: int = 4) -> list[Post]:
    days = sorted(rng.sample(range(14, 26), count))
    return [Post(rng.choice(speakers).name, sentence(rng), f"{day} April") for day in days]


def team_chat(rng: Random, cast: Sequence[Person], rooms: Mapping[str, Sequence[Post]]) -> Chat:
    """It opens on #general. Each of `cast` can be written to."""
    everyday = {"#general": talk(rng, cast, 6), "#random": talk(rng, cast, 3)}
    return Chat(everyday | dict.fromkeys(sorted(each.name for each in cast), ()) | dict(rooms))


def diary(rng: Random) -> Calendar:
    """Early appointments on working days of May 2025, which leave each day free from 09:00 on."""
    days = rng.sample([day for day in range(1, 31) if datetime(2025, 5, day).weekday() < 5], len(_ROUTINE))
    starts = (datetime(2025, 5, day, 8) for day in days)
    return Calendar(
        [
            Appointment(title, at, at + timedelta(minutes=45), rng.choice(ROOMS))
            for title, at in zip(_ROUTINE, starts, strict=True)
        ]
    )
