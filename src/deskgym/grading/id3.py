"""A reader for an MP3 file's tags. Call it under `parsing`."""

import io

from deskgym.core.errors import BadResult

_NAMES = {"year": "date", "track": "tracknumber", "disc": "discnumber", "publisher": "organization"}
_NAMES |= {"encoded_by": "encodedby", "set_subtitle": "discsubtitle", "catalog_number": "catalognumber"}
_NAMES |= {"url": "website", "tcmp": "compilation", "tlen": "length", "tmoo": "mood", "tit3": "version"}
_NAMES |= {"tpe4": "arranger", "toly": "author", "tdor": "originaldate", "tsoa": "albumsort", "tsop": "artistsort"}
_NAMES |= {"tsot": "titlesort", "tso2": "albumartistsort", "tsoc": "composersort"}


def tags(data: bytes) -> dict[str, list[str]]:
    """The values of each tag, under its EasyID3 name."""
    from tinytag import TinyTag

    if not data.startswith(b"ID3") and data[-128:-125] != b"TAG":
        raise BadResult("The file has no ID3 tag.")
    fields = TinyTag.get("song.mp3", io.BytesIO(data), duration=False).as_dict()
    found = {name: values for name, values in fields.items() if isinstance(values, list)}
    for name in ("track", "disc"):
        if name in found and (total := found.get(f"{name}_total")):
            found[name] = [f"{found[name][0]}/{total[0]}"]
    return {_NAMES.get(name, name): values for name, values in found.items()}
