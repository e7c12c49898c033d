"""The getters' values and files as one zip archive, so that a score can be worked out again without the desktop.

`N/value.json` is what the Nth getter returned, or why it had nothing. `N/files/` has the files from the desktop that
are new since the getter before it. References are named, not stored.
"""

import base64
import io
import json
import zipfile
from pathlib import Path
from typing import Any

from deskgym.core.errors import BadResult, GuestError, HarnessError
from deskgym.osworld.context import Context, Folder
from deskgym.osworld.evaluation import Rules
from deskgym.osworld.files import Reference
from deskgym.osworld.parts import GETTERS
from deskgym.osworld.schema import Getter

MAX_DEPTH = 100


def _encode(value: Any, folder: Path, depth: int = 0) -> Any:
    """Whatever is not a JSON scalar or list becomes an object whose one key is its kind."""
    if depth > MAX_DEPTH:
        raise BadResult(f"What the desktop holds is nested more than {MAX_DEPTH} levels deep.")
    match value:
        case str() | Path() if str(value).startswith(f"{folder}/"):
            return {"reference" if isinstance(value, Reference) else "file": str(Path(value).relative_to(folder))}
        case None | bool() | int() | float() | str():
            return value
        case bytes():
            return {"bytes": base64.b64encode(value).decode()}
        case list():
            return [_encode(item, folder, depth + 1) for item in value]
        case tuple():
            return {"tuple": _encode(list(value), folder, depth)}
        case dict():
            kind = "rules" if isinstance(value, Rules) else "object"
            return {kind: [_encode(list(pair), folder, depth) for pair in value.items()]}
    raise HarnessError(f"A getter must return plain data, not {type(value).__name__}.")


def _decode(value: Any, folder: Path) -> Any:
    match value:
        case list():
            return [_decode(item, folder) for item in value]
        case {"file": name}:
            return str(folder / name)
        case {"reference": name}:
            return Reference(folder / name)
        case {"bytes": text}:
            return base64.b64decode(text)
        case {"tuple": items}:
            return tuple(_decode(items, folder))
        case {"object": pairs} | {"rules": pairs}:
            return (Rules if "rules" in value else dict)(_decode(pairs, folder))
    return value


def record(context: Context, getters: list[Getter], faults: list[str]) -> bytes:
    """Run the getters in order. `faults` are those of `postconfig`."""
    stored: dict[str, bytes] = {}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("postconfig.txt", "\n".join(faults))
        for number, getter in enumerate(getters):
            try:
                outcome = {"value": _encode(GETTERS[getter.type].function(context, **getter.keys), context.folder)}
            except (BadResult, GuestError) as absent:
                outcome = {"missing": str(absent)}
            files = {name: (context.folder / name).read_bytes() for name in sorted(context.fetched)}
            for name, data in files.items():
                if stored.get(name) != data:
                    archive.writestr(f"{number}/files/{name}", data)
            stored = files
            outcome |= {"files": list(files), "references": list(context.references)}
            archive.writestr(f"{number}/value.json", json.dumps(outcome, indent=1))
    return buffer.getvalue()


def replay(data: bytes, context: Folder, start: int, stop: int) -> list[Any]:
    """The values of getters `start` to `stop`, with the folder as it was after the last of them."""
    outcomes = []
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = set(archive.namelist())
        for number in range(stop):
            outcomes.append(outcome := json.loads(archive.read(f"{number}/value.json")))
            for name in context.fetched.difference(outcome["files"]):
                context.save(name, None)
            for name in outcome["files"]:
                if (member := f"{number}/files/{name}") in members:
                    context.save(name, archive.read(member))
    for name in outcomes[-1]["references"]:
        context.reference(name, context.assets.known[name])
    for outcome in outcomes[start:]:
        if "missing" in outcome:
            raise BadResult(outcome["missing"])
    return [_decode(outcome["value"], context.folder) for outcome in outcomes[start:]]
