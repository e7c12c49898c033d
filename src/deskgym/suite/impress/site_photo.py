from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.pictures import encoded, identified, picture
from deskgym.authoring.slides import Box, Deck, Slide, add_picture, place, remove
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS
from deskgym.suite.gimp._photos import landscapes, write
from deskgym.suite.impress._decks import SAVE, home_of, house_deck, menu, turn_to

PATH, FOLDER, PHOTO, PLACE = "Documents/depot-sites.pptx", "Pictures/Sites", "right photo", "size and place"
TEXT, INCH = Box(1.69, 4.45, 15, 12), 2.54
DIALOG = ["press('f4')", "wait('Position X:', role='spin-button')"]
CLOSED = "wait(window='Position and Size', gone=True)"


def build(rng: Random) -> Scenario:
    feasible = rng.random() > 0.3
    sites = [f"{town} {side}" for town in rng.sample(TOWNS, 3) for side in ("North", "South")]
    index = rng.randrange(1, 6)
    site, sibling, number = sites[index], sites[index ^ 1], index + 2
    photos = dict(zip(sites, landscapes(rng, (640, 480), 6), strict=True))
    for name, photo in photos.items():
        write(photo, (20, 460), f"Survey: {name}", 22, "white", "ls")
    data = {name: encoded(photo, "JPEG") for name, photo in photos.items()}
    paths = {name: f"{FOLDER}/{name.lower().replace(' ', '-')}.jpg" for name in sites}
    width = rng.choice([4.4, 4.8, 5.2])
    inches = (rng.choice([7.0, 7.2, 7.5]), rng.choice([1.8, 2.0, 2.2]), width, width * 0.75)
    frame = Box(*(side * INCH for side in inches))
    pages = [
        (name, [f"Area: {rng.randint(4, 30)} acres", f"To the highway: {rng.randint(2, 19)} miles"]) for name in sites
    ]
    edits = [place(n, TEXT, "Area") for n in range(2, 8)]
    edits += [add_picture(n, data[name], frame) for n, name in enumerate(sites, 2) if name != site]
    deck = Deck(PATH, house_deck("Sites for the new depot", "Logistics", pages, *edits))
    home = home_of(rng, deck, {paths[name]: data[name] for name in sites if feasible or name != site})
    instruction = (
        f"In depot-sites.pptx, the slide for {site} still lacks its photo. Add that site's photo from {FOLDER}, "
        "uncropped, at the same size and in the same place as the photos on the other slides, to within a tenth "
        "of an inch. Save the file."
    )
    start = [home.write, opened(PATH)]
    if not feasible:
        return Scenario(instruction=instruction, setup=start, checks=[deck.unchanged(), home.untouched], feasible=False)

    def shown(slide: Slide) -> Verdict:
        shapes = slide.having("picture")
        return all_of(
            equal("The number of pictures", len(shapes), 1),
            *(equal("The site in the photo", identified(picture(each.picture), photos), site) for each in shapes[:1]),
            holds(not any(each.altered for each in shapes), "The photo is not cropped, turned or flipped"),
        )

    def fitted(slide: Slide) -> Verdict:
        boxes = [shape.box for shape in slide.having("picture")]
        near = all(abs(have - want) <= 0.26 for box in boxes for have, want in zip(box, frame, strict=True))
        return holds(near, "The photo's size and place are within 0.1 inch of the others'", boxes)

    return Scenario(
        instruction=instruction,
        setup=start,
        checks=[
            deck.on(PHOTO, [site], shown),
            deck.on(PLACE, [site], fitted),
            deck.unchanged({number: ["pictures"]}),
            home.untouched,
        ],
        solution=[
            *turn_to(2, sites[0]),
            "press('tab', count=3)",
            *DIALOG,
            "press('esc')",
            CLOSED,
            "press('esc')",
            *turn_to(number, site, at=2),
            *menu("Insert", "Image..."),
            "wait(window='Insert Image')",
            rf"type('{home.path(paths[site])}\n')",
            "wait(window='Insert Image', gone=True)",
            "wait('Slides View')",
            *DIALOG,
            "hotkey('alt', 'd')",
            rf"type('{inches[2]:.2f}\t{inches[3]:.2f}\t')",
            "hotkey('alt', 'x')",
            rf"type('{inches[0]:.2f}\t{inches[1]:.2f}\n')",
            CLOSED,
            *SAVE,
        ],
        alternatives=[
            Alternative("placed by eye", deck.edited(place(number, frame._replace(left=frame.left + 0.15)))),
            Alternative("pasted as a PNG", deck.redone(add_picture(number, encoded(photos[site]), frame))),
        ],
        near_misses=[
            NearMiss("the town's other site", PHOTO, deck.redone(add_picture(number, data[sibling], frame))),
            NearMiss("added twice", PHOTO, deck.edited(add_picture(number, data[site], frame))),
            NearMiss(
                "cropped", PHOTO, deck.edited(lambda d: setattr(d.slides[number - 1].shapes[2], "crop_left", 0.2))
            ),
            NearMiss("too low", PLACE, deck.edited(place(number, frame._replace(top=frame.top + 1)))),
            NearMiss("squashed", PLACE, deck.edited(place(number, frame._replace(height=frame.height - 1)))),
            NearMiss("another slide loses its photo", "rest unchanged", deck.edited(remove(2))),
        ],
    )


TASK = Task(
    id="impress/site-photo",
    domain="impress",
    build=build,
    version=2,
    max_steps=60,
    tags=tags("medium", "layout", twin=True),
)
