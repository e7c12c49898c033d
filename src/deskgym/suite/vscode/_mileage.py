"""The program that vscode/fix-and-run repairs, with its rules and its data."""

from collections import Counter
from dataclasses import dataclass
from random import Random

from deskgym.suite._world import TOWNS, day, people

README = """# Mileage claims

`python3 claims.py` reads the log in `trips.csv` and writes `claims.csv`: a line for each driver, with what we owe them.

## Rules

1. Only trips whose status is `approved` are paid, not `pending` or `rejected` ones.
2. We pay {car} cents a mile for a car and {van} cents a mile for a van.
3. A trip of {long} miles or more earns a meal allowance of {meal} dollars on top.
4. A driver is owed the sum for all of their trips.
"""
SOURCE = '''"""Works out what each driver is owed. The rules are in README.md."""

import csv

CENTS_PER_MILE = {{"car": {car}, "van": {van}}}
LONG_TRIP_MILES = {long}
MEAL_CENTS = {meal}00


def cents_for(trip):
    miles = int(trip["miles"])
    cents = miles * CENTS_PER_MILE[trip["vehicle"]]
    if miles >= LONG_TRIP_MILES:
        cents += MEAL_CENTS
    return cents


def owed(trips):
    totals = {{}}
    for trip in trips:
        if trip["status"] == "approved":
            driver = trip["driver"]
            totals[driver] = totals.get(driver, 0) + cents_for(trip)
    return totals


def main():
    with open("trips.csv", newline="") as log:
        totals = owed(csv.DictReader(log))
    with open("claims.csv", "w", newline="") as output:
        writer = csv.writer(output)
        writer.writerow(["driver", "dollars"])
        for driver in sorted(totals):
            writer.writerow([driver, f"{{totals[driver] / 100:.2f}}"])
    print(f"Wrote the claims of {{len(totals)}} drivers.")


if __name__ == "__main__":
    main()
'''
CRASHES = (
    ('miles = int(trip["miles"])', 'miles = int(trip["distance"])'),
    ('miles = int(trip["miles"])', 'miles = trip["miles"]'),
    ('driver = trip["driver"]', 'driver = trip["name"]'),
)
SLIPS = (
    ("if miles >= LONG_TRIP_MILES:", "if miles > LONG_TRIP_MILES:"),
    ("cents += MEAL_CENTS", "cents = MEAL_CENTS"),
    ('if trip["status"] == "approved":', 'if trip["status"] != "rejected":'),
    ("totals[driver] = totals.get(driver, 0) + cents_for(trip)", "totals[driver] = cents_for(trip)"),
)


@dataclass(frozen=True)
class Rules:
    car: int
    van: int
    long: int
    meal: int


def trips(rng: Random, rules: Rules) -> tuple[str, dict[str, int]]:
    """A log on which each slip shows, and the cents that each of its drivers is owed."""
    drivers, lines, owed = [person.name for person in people(rng, 8)], [], Counter[str]()
    drawn = [
        (rng.choice(drivers), rng.randint(5, 260), rng.choice(["approved", "pending", "rejected"])) for _ in range(40)
    ]
    drawn += [(driver, rng.randint(5, 260), "approved") for driver in drivers * 3]
    drawn += [
        (drivers[0], rules.long, "approved"),
        (drivers[1], rules.long - 1, "approved"),
        (drivers[2], 40, "pending"),
    ]
    for driver, miles, status in drawn:
        vehicle, rate = rng.choice([("car", rules.car), ("van", rules.van)])
        lines.append(f"{day(rng)},{driver},{rng.choice(TOWNS)},{vehicle},{miles},{status}\n")
        if status == "approved":
            owed[driver] += miles * rate + 100 * rules.meal * (miles >= rules.long)
    return "date,driver,destination,vehicle,miles,status\n" + "".join(sorted(lines)), dict(owed)
