"""Readers for archives from a desktop, within limits. Call them under `parsing`. Inner archives stay packed."""

import bz2
import errno
import gzip
import io
import lzma
import tarfile
import zipfile
from collections.abc import Mapping
from itertools import islice
from pathlib import Path, PurePosixPath

from deskgym.core.errors import BadResult, HarnessError
from deskgym.grading.packages import MAX_UNPACKED_BYTES, check_directory

MAX_MEMBERS = 10_000
MAX_DEPTH = 32
MAX_TAR_HEADERS = 100
_OF_NAMES = (errno.ENAMETOOLONG, errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.EILSEQ)


def _check(sizes: list[int]) -> None:
    if len(sizes) > MAX_MEMBERS:
        raise BadResult(f"The archive has more than {MAX_MEMBERS} members.")
    if sum(map(abs, sizes)) > MAX_UNPACKED_BYTES:
        raise BadResult(f"The archive unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB.")


def zip_members(data: bytes) -> dict[str, bytes]:
    """By name. A folder's name ends with a slash."""
    check_directory(data)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        _check([member.file_size for member in archive.infolist()])
        # With other methods, zipfile would unpack past the stated size.
        if any(it.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for it in archive.infolist()):
            raise BadResult("The archive is compressed by a method other than deflate.")
        return {member.filename: archive.open(member).read(member.file_size) for member in archive.infolist()}


def tar_members(data: bytes) -> dict[str, bytes]:
    """As `zip_members`. Links and devices are refused."""
    for magic, module in ((b"\x1f\x8b", gzip), (b"BZh", bz2), (b"\xfd7zXZ", lzma)):
        if data.startswith(magic):
            data = module.open(io.BytesIO(data)).read(MAX_UNPACKED_BYTES + 1)
            break
    _check([len(data)])
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        members = []
        for member in islice(archive, MAX_MEMBERS + 1):
            if len(member.pax_headers) > MAX_TAR_HEADERS:  # Each member gets a copy of the global ones.
                raise BadResult(f"A member of the archive has more than {MAX_TAR_HEADERS} headers.")
            members.append(member)
        _check([member.size for member in members])
        found = {}
        for member in members:
            if member.isdir():
                found[f"{member.name}/"] = b""
            elif member.isfile() and (content := archive.extractfile(member)):
                found[member.name] = content.read()
            else:
                raise BadResult(f"The archive's member {member.name!r:.200} is a link or a device.")
        return found


def unpack(members: Mapping[str, bytes], folder: Path) -> None:
    folder.mkdir()
    for name, content in members.items():
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or len(path.parts) > MAX_DEPTH:
            raise BadResult(f"The archive's member {name!r:.200} lies outside its folder, or too deep in it.")
        target = folder / path
        try:
            (target if name.endswith("/") else target.parent).mkdir(parents=True, exist_ok=True)
            if not name.endswith("/"):
                target.write_bytes(content)
        except OSError as error:
            if error.errno in _OF_NAMES:
                raise BadResult(f"The archive's member {name!r:.200} has a name that cannot be used.") from error
            raise HarnessError(f"The host cannot unpack an archive: {error}") from error
