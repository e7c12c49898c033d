from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.mail import Mail
from deskgym.authoring.thunderbird import AddressBook, Book, Contact
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite._world import PROJECTS
from deskgym.suite.thunderbird._post import Post, domain_of, named, shown

MEMBERS = "Type email addresses to add them to the mailing list:"


def build(rng: Random) -> Scenario:
    post = Post(rng)
    lead, leaver, joiner, guest, *staff = post.cast
    project, earlier = rng.sample(PROJECTS, 2)
    name, firm = f"{project} team", rng.choice(FIRMS)
    first = rng.sample([leaver, *staff[:3]], 4)
    newcomer = Contact(guest.name, guest.address(domain_of(firm)))
    members = [*(person.address() for person in (lead, *staff[:3], joiner)), newcomer.address]
    contacts = [Contact(person.name, person.address()) for person in (lead, leaver, joiner, *staff)]
    lists = {f"{earlier} team": [person.address() for person in staff[2:7]]}
    roster = "\n".join(f"- {person.name}" for person in first)
    start = post.write(
        named(lead), f"Who is on {project}", f"Besides you and me, the team is:\n\n{roster}", day=rng.randint(2, 9)
    )
    change = post.write(
        named(lead),
        f"Changes to {project}",
        f"{leaver.name} has left the team, and {joiner.name} takes over. {guest.name} of {firm} joins us too, "
        f"and can be reached at {newcomer.address}.",
        day=rng.randint(15, 28),
    )
    other = post.write(named(staff[4]), f"Who is on {earlier}", f"{staff[5].name} and {staff[6].name} stay on.")
    mail, book = Mail({"INBOX": [start, change, other, *post.everyday(21)]}), AddressBook(contacts, lists)

    def listed(evidence: Evidence) -> Verdict:
        found = [
            each for title, held in book.read(evidence).lists.items() if title.lower() == name.lower() for each in held
        ]
        return equal(f"The membership of {name!r}", sorted(set(found)), sorted(members))

    def added(evidence: Evidence) -> Verdict:
        found = [each.name for each in book.read(evidence).contacts if each.address == newcomer.address]
        return equal(f"The list of contacts with the address {newcomer.address}", found, [newcomer.name])

    def rest(evidence: Evidence) -> Verdict:
        now = book.read(evidence)
        kept = sorted(each for each in now.contacts if each.address != newcomer.address)
        others = {title: sorted(held) for title, held in now.lists.items() if title.lower() != name.lower()}
        return all_of(
            holds(kept == sorted(contacts), "The other contacts are as they were", sorted({*kept} ^ {*contacts})),
            equal("The set of other lists", others, {title: sorted(held) for title, held in lists.items()}),
        )

    def nameless(now: Book) -> None:
        now.contacts[now.contacts.index(newcomer)] = Contact(newcomer.address, newcomer.address)

    misses = {
        "the newcomer has no name": ("new contact", nameless),
        "the newcomer has two cards": ("new contact", lambda it: it.contacts.append(newcomer)),
        "the leaver is on it": ("list", lambda it: it.lists[name].append(leaver.address())),
        "the successor is missing": ("list", lambda it: it.lists[name].remove(joiner.address())),
        "the lead is missing": ("list", lambda it: it.lists[name].remove(lead.address())),
        "I am on it": ("list", lambda it: it.lists[name].append(mail.address)),
        "another name": (["list", "rest of the book"], lambda it: it.lists.update(Team=it.lists.pop(name))),
        "the leaver's card is deleted": ("rest of the book", lambda it: it.contacts.remove(contacts[1])),
        "a surplus card": ("rest of the book", lambda it: it.contacts.append(Contact("", lead.address()))),
        "the other list is changed": ("rest of the book", lambda it: it.lists[f"{earlier} team"].pop()),
    }
    return Scenario(
        instruction=f'In my Personal Address Book, set up a mailing list "{name}" of everyone but me who is on the '
        f"{project} team now, going by the mails from {lead.name}, who leads it and belongs on the list. One member "
        "is not in the book yet: that person needs a contact there, with full name and email address.",
        services=[mail],
        setup=[book.write, mail.open],
        checks=[
            Check("list", [book.probe], listed),
            Check("new contact", [book.probe], added),
            Check("rest of the book", [book.probe], rest),
            mail.nothing_sent,
            mail.untouched(),
        ],
        solution=[
            *shown(start),
            *shown(change),
            "click('Address Book (Ctrl+2)')",
            "wait('Personal Address Book', role='tree-item')",
            "click('New Contact', index=0)",
            "wait('Create a new mailing list', gone=True)",
            rf"type('{guest.given}\t\t{guest.family}')",
            rf"type('\t\t\t\t\t{newcomer.address}\n')",
            "wait('Edit')",
            "click('Create a new mailing list')",
            "wait('List Name:', role='entry')",
            f"type({name!r})",
            f"click({MEMBERS!r}, role='entry')",
            *(rf"type('{member}\n')" for member in members),
            "click('OK')",
            "wait('List Name:', gone=True)",
        ],
        alternatives=[Alternative("in another order", book.edited(lambda it: it.lists[name].reverse()))],
        near_misses=[NearMiss(title, breaks, book.edited(edit)) for title, (breaks, edit) in misses.items()],
    )


TASK = Task(
    id="thunderbird/mailing-list",
    domain="thunderbird",
    build=build,
    version=2,
    max_steps=70,
    tags=tags("hard", "data-entry", "organising"),
)
