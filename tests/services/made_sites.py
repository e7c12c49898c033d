"""Small instances of the office's sites, and forms that they accept."""

from datetime import date, time

from deskgym.authoring.web import Chat, Expenses, Flight, Hotel, Post, Travel

HEAD = {"title": "<script>Trip</script>", "centre": "10", "approver": "Elif"}
LINE = {"day": "2025-04-07", "merchant": "Cabs", "category": "Taxi", "amount": "$19.9"}
SEAT = {"traveller": "Sam", "seat": "Aisle", "bag": "yes", "centre": "10"}


def chat():
    return Chat({"#general": [Post("Elif", "Hello")], "Elif Haddad": []})


def expenses():
    return Expenses(["Taxi"], ["10"], ["Elif"], first_number=7)


def travel():
    return Travel(
        [Flight("NA 1", "Reno", "Tulsa", date(2025, 5, 6), time(9), time(11), 12000)], [Hotel("Inn", "Tulsa", 9000, 1)]
    )
