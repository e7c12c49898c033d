"""Readers for an MP3 file's tags. Call them under `parsing`."""

import io

from tinytag import TinyTag

from deskgym.core.errors import BadResult

_NAMES = {"year": "date", "track": "tracknumber", "disc": "discnumber", "publisher": "organization"}
_NAMES |= {"encoded_by": "encodedby", "set_subtitle": "discsubtitle", "catalog_number": "catalognumber"}
_NAMES |= {"url": "website", "tcmp": "compilation", "tlen": "length", "tmoo": "mood", "tit3": "version"}
_NAMES |= {"tpe4": "arranger", "toly": "author", "tdor": "originaldate", "tsoa": "albumsort", "tsop": "artistsort"}
_NAMES |= {"tsot": "titlesort", "tso2": "albumartistsort", "tsoc": "composersort"}


def tags(data: bytes) -> dict[str, list[str]]:
    """The values of each tag, under its EasyID3 name."""
    if not data.startswith(b"ID3") and data[-128:-125] != b"TAG":
        raise BadResult("The file has no ID3 tag.")
    fields = TinyTag.get("song.mp3", io.BytesIO(data), duration=False).as_dict()
    found = {name: values for name, values in fields.items() if isinstance(values, list)}
    for name in ("track", "disc"):
        if name in found and (total := found.get(f"{name}_total")):
            found[name] = [f"{found[name][0]}/{total[0]}"]
    return {_NAMES.get(name, name): values for name, values in found.items()}


def has_picture(data: bytes) -> bool:
    return TinyTag.get("song.mp3", io.BytesIO(data), duration=False, image=True).images.any is not None


def untagged(data: bytes) -> bytes:
    """Without the tag at its start and the older kind at its end."""
    if data.startswith(b"ID3"):
        data = data[10 + sum(byte << shift for byte, shift in zip(data[6:10], (21, 14, 7, 0), strict=True)) :]
    return data[:-128] if data[-128:-125] == b"TAG" else data
