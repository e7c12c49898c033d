from datetime import date, timedelta
from random import Random

from PIL import Image

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.files import Home
from deskgym.suite._material import saved
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS
from deskgym.suite.gimp._photos import landscape
from deskgym.suite.system._desktop import files_window, looked_at

FOLDER = "Pictures/Site visits"
DIARY = "visits.txt"


def jpeg(photo: Image.Image) -> bytes:
    return saved(lambda file: photo.save(file, "JPEG"))


def build(rng: Random) -> Scenario:
    towns, first = rng.sample(TOWNS, 4), date(2025, rng.randint(2, 10), rng.randint(1, 20))
    days = [first + timedelta(days) for days in sorted(rng.sample(range(12), 4))]
    chosen = rng.randrange(4)
    town, visits = towns[chosen], []
    for index, day in enumerate(days):
        seconds = sorted(
            rng.sample(range(8 * 3600, 17 * 3600), rng.randint(10, 13) if index == chosen else rng.randint(6, 11))
        )
        visits.append([f"{FOLDER}/IMG_{day:%Y%m%d}_{s // 3600:02}{s // 60 % 60:02}{s % 60:02}.jpg" for s in seconds])
    files: dict[str, bytes | str] = {path: jpeg(landscape(rng, (240, 160))) for visit in visits for path in visit}
    files[f"{FOLDER}/{DIARY}"] = "Site visits\n\n" + "".join(
        f"{day:%A}, {day.day} {day:%B %Y}: {name}\n" for day, name in zip(days, towns, strict=True)
    )
    photos, stranger = visits[chosen], visits[chosen - 1][0]
    names = [f"{FOLDER}/{town}-{number:02}.jpg" for number in range(1, len(photos) + 2)]
    wanted = dict(zip(names, photos, strict=False))
    home = Home(files, results=[*photos, f"{FOLDER}/{town}*"])

    def miss(name: str, copy: dict[str, str], *remove: str) -> NearMiss:
        return NearMiss(name, "photos renamed", home.edited(copy=copy, remove=remove))

    return Scenario(
        instruction=f"The photos in Pictures/Site visits still have the camera's names. Rename those from the visit to "
        f"{town} to {town}-01.jpg, {town}-02.jpg and so on, in the order in which they were taken. They stay in that "
        "folder, and the other photos keep their names.",
        setup=[home.write, *files_window(FOLDER)],
        checks=[home.arranged("photos renamed", wanted), home.untouched],
        solution=[
            *looked_at(DIARY),
            "hotkey('ctrl', 's')",
            "wait(window='Select Items')",
            rf"type('IMG_{days[chosen]:%Y%m%d}*\n')",
            "wait(window='Select Items', gone=True)",
            "press('f2')",
            "wait('Add')",
            "hotkey('ctrl', 'a')",
            f"type('{town}-')",
            "click('Add')",
            "wait('01, 02, 03, 04')",
            "click('01, 02, 03, 04')",
            f"wait('{town}-01.jpg')",
            "click('Rename')",
            f"wait('{town}-01.jpg', role='table-cell')",
        ],
        alternatives=[
            Alternative("with a list of the old names kept elsewhere", {"Desktop/old.txt": "\n".join(photos)})
        ],
        near_misses=[
            miss("two are swapped", {names[0]: photos[1], names[1]: photos[0]}),
            miss("in reverse order", dict(zip(names, photos[::-1], strict=False))),
            miss("the extension is doubled", {f"{names[0]}.jpg": photos[0]}, names[0]),
            miss("the last is left out", {photos[-1]: photos[-1]}, names[-2]),
            miss("copied, not renamed", {path: path for path in photos}),
            miss("no leading zero", {f"{FOLDER}/{town}-1.jpg": photos[0]}, names[0]),
            miss("a copy of another visit's photo too", {names[-1]: stranger}),
            NearMiss(
                "another photo is renamed",
                "other files",
                home.edited(copy={f"{FOLDER}/{towns[chosen - 1]}-01.jpg": stranger}, remove=[stranger]),
            ),
        ],
    )


TASK = Task(
    id="system/rename-photos",
    domain="system",
    build=build,
    version=2,
    tags=tags("medium", "files", "organising", terminal=True),
)
