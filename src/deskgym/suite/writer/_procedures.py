"""Office procedures, for the tasks that need numbered steps."""

from random import Random

from deskgym.suite._world import people

_PROCEDURES = {
    "Closing the till": (
        "Print the day report from the register", "Count the notes and coins twice", "Leave a float of {n} dollars",
        "Seal the rest in a deposit bag", "Have {name} sign the slip", "Lock the bag in safe {n}",
    ),
    "Returning a laptop": (
        "Copy your files to the team drive", "Sign out of all accounts", "Pack the charger with it",
        "Fill in form {n} at the help desk", "Hand it over to {name}", "Keep the receipt for {n} days",
    ),
    "Booking the van": (
        "Check the calendar for a free day", "Send your request to {name}", "Take the key from locker {n}",
        "Write down the mileage", "Refuel if the tank is low", "Park it in bay {n}",
    ),
    "Hosting a visitor": (
        "Tell reception a day ahead", "Meet your guest at door {n}", "Ask {name} for a badge",
        "Point out the nearest exit", "Stay with your guest at all times", "Drop the badge in box {n}",
    ),
    "Ordering supplies": (
        "Look in the store room first", "Pick the item from the catalog", "Enter cost center {n}",
        "Get approval from {name}", "Check the parcel against the order", "File the slip in binder {n}",
    ),
    "Reporting a fault": (
        "Switch the machine off", "Hang a red tag on it", "Take a photo of the damage",
        "Call {name} on extension {n}", "Enter it in log book {n}", "Wait for the all clear",
    ),
}  # fmt: skip


def procedures(rng: Random, count: int) -> dict[str, list[str]]:
    """Up to six, by title. Each has five or six steps, and every step fits on a line."""
    return {
        title: [
            step.format(n=rng.randint(11, 99), name=person.name) + "."
            for step in _PROCEDURES[title][: rng.randint(5, 6)]
        ]
        for title, person in zip(rng.sample(list(_PROCEDURES), count), people(rng, count), strict=True)
    }
