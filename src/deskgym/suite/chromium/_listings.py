"""Seeded content for the search site."""

from collections.abc import Sequence
from random import Random

from deskgym.authoring.web import Article, Business, Review
from deskgym.suite._world import FAMILY, GIVEN, phone
from deskgym.suite.chromium._goods import street

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
# By category: what its businesses are called, and the services that they may offer.
TRADES = {
    "Caterers": ("Catering", ("Buffets", "Boxed lunches", "Vegan menus", "Coffee carts", "Table service")),
    "Cleaners": ("Cleaning", ("Carpet cleaning", "Window cleaning", "Deep cleaning", "Floor polishing", "Recycling")),
    "Electricians": ("Electric", ("Network cabling", "Safety testing", "Lighting", "Car chargers", "Alarm systems")),
    "Movers": ("Moving", ("Packing", "Storage", "Furniture assembly", "Crate hire", "Server moves")),
    "Printers": ("Print", ("Banners", "Bookbinding", "Business cards", "Foil stamping", "Posters")),
}
TOPICS = (
    "standing desks", "password managers", "conference phones", "office plants", "expense apps",
    "shared calendars", "bicycle racks", "coffee machines", "backup drives", "meeting rooms",
)  # fmt: skip
PUBLISHERS = (
    "www.officeweekly.example", "www.workwise.example", "blog.deskcraft.example", "www.buyersbench.example",
    "www.teamnotes.example", "www.smallbizdaily.example", "forum.adminhub.example", "www.testlab.example",
)  # fmt: skip
_ANGLES = (
    "A buyer's guide to {}", "{}: what to know first", "How we chose our {}", "Ten {} compared",
    "The true cost of {}", "Are {} worth it?", "{} for small teams", "Common mistakes with {}",
    "A year with {}", "{}: questions and answers", "What staff say about {}", "A checklist for {}",
)  # fmt: skip
_REMARKS = (
    "We spoke to {n} office managers about {topic}.", "Prices vary more than quality does.",
    "A trial of {n} days settles most doubts.", "Ask about support before you sign anything.",
    "Most teams needed less than they had planned for.", "The cheapest offer was rarely the best one.",
)  # fmt: skip
_OPINIONS = {
    2: ("Late, and hard to reach.", "The bill was higher than the quote."),
    3: ("Did the job, no more.", "Fine, after a reminder."),
    4: ("Good work at a fair price.", "Friendly and on time."),
    5: ("Could not have been better.", "We use them every time."),
}


def articles(rng: Random, topics: Sequence[str] = TOPICS, each: int = 12, ads: int = 3) -> list[Article]:
    """For each topic up to 12 articles and up to 3 advertisements, which all have its words, in a random rank."""
    found = []
    for topic in topics:
        path = topic.replace(" ", "-")
        for angle, number in zip(rng.sample(_ANGLES, each), rng.sample(range(1000, 9999), each), strict=True):
            text = "\n\n".join(" ".join(rng.sample(_REMARKS, 4)) for _ in range(3))
            url = f"https://{rng.choice(PUBLISHERS)}/{path}/{number}"
            found.append(Article(url, angle.format(topic).capitalize(), text.format(n=rng.randint(8, 60), topic=topic)))
        for seller in rng.sample(["dealdock", "primeoffice", "supplyking", "quickquote"], ads):
            title = f"{topic.capitalize()}: {rng.choice(['the best of the year', 'top picks', 'compare offers'])}"
            text = f"Save up to {rng.randint(10, 45)}% on {topic}. Trusted by thousands of offices."
            found.append(Article(f"https://www.{seller}.example/{path}", title, text, sponsored=True))
    return rng.sample(found, len(found))


def reviews(rng: Random, stars: Sequence[int]) -> list[Review]:
    """One for each number of stars, from 2 to 5."""
    return [Review(f"{rng.choice(GIVEN)} {rng.choice(FAMILY)[0]}.", n, rng.choice(_OPINIONS[n])) for n in stars]


def businesses(rng: Random, towns: Sequence[str], each: int = 5) -> list[Business]:
    """`each` of every trade in every town, and at most 40 of a trade. No two have the same name."""
    found = []
    for category, (trade, services) in TRADES.items():
        places = [town for town in towns for _ in range(each)]
        for town, family in zip(places, rng.sample(FAMILY, len(places)), strict=True):
            business = Business(
                name=f"{family} {trade}",
                category=category,
                town=town,
                street=street(rng),
                phone=phone(rng),
                email=f"hello@{family}-{trade}.example".lower(),
                about=f"Run by the {family} family, and serving {town} since {rng.randint(1975, 2020)}.",
                services=sorted(rng.sample(services, 3)),
                days=(*WEEKDAYS, *rng.choice([(), ("Saturday",), ("Saturday", "Sunday")])),
                hours=f"{rng.randint(7, 9)}:00 to {rng.randint(16, 19)}:00",
                reviews=reviews(rng, rng.choices([2, 3, 4, 5], [1, 2, 4, 4], k=rng.randint(3, 8))),
            )
            found.append(business)
    return found
