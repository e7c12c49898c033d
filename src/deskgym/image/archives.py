"""The image as an OCI archive of one layer, which `docker load` and `podman load` also read."""

import hashlib
import json
import os
import platform
import tarfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from deskgym.container.oci import VARIABLES
from deskgym.core.errors import UsageError
from deskgym.core.places import whole
from deskgym.image import recipe
from deskgym.image.recipe import Layer

if TYPE_CHECKING:
    from deskgym.image.building import Builder

FORMAT = 1
REPOSITORY = "localhost/deskgym"
_KIND = "application/vnd.oci.image.{}"
_MAX_JSON_BYTES = 1 << 20


@dataclass(frozen=True)
class Archived:
    """The image's id, and where its files lie in the archive."""

    id: str
    offset: int
    size: int


def processor() -> str:
    """This machine's, as Debian and OCI name it."""
    name = platform.machine().lower()
    return {"x86_64": "amd64", "aarch64": "arm64"}.get(name, name)


def tag(layers: Sequence[Layer]) -> str:
    return f"{REPOSITORY}:{recipe.digest(layers)}"


def header(name: str, size: int) -> bytes:
    """One block, whatever the size."""
    member = tarfile.TarInfo(name)
    member.size = size
    return member.tobuf(tarfile.GNU_FORMAT)


def padding(size: int) -> bytes:
    return bytes(-size % tarfile.BLOCKSIZE)


def entry(name: str, data: bytes) -> bytes:
    return header(name, len(data)) + data + padding(len(data))


def _hash(file: IO[bytes], offset: int, size: int) -> str:
    digest = hashlib.sha256()
    file.seek(offset)
    while size and (data := file.read(min(size, 1 << 20))):
        digest.update(data)
        size -= len(data)
    return digest.hexdigest()


def _path(descriptor: dict[str, Any]) -> str:
    return "blobs/" + str(descriptor["digest"]).replace(":", "/")


def export(builder: "Builder", target: Path) -> None:
    """The layer is written in place, before the header that bears its hash."""
    labels = {"format": str(FORMAT), "id": builder.build().id, "recipe": recipe.digest(builder.layers)}
    with whole(target) as file:
        file.seek(tarfile.BLOCKSIZE)
        builder.produce(recipe.root_archive(), file)
        size = file.seek(0, os.SEEK_END) - tarfile.BLOCKSIZE
        digest = f"sha256:{_hash(file, tarfile.BLOCKSIZE, size)}"
        layer = {"mediaType": _KIND.format("layer.v1.tar"), "digest": digest, "size": size}
        file.write(padding(size))

        def add(content: object, name: str = "", kind: str = "") -> dict[str, Any]:
            data = json.dumps(content).encode()
            found = {"mediaType": kind, "digest": f"sha256:{hashlib.sha256(data).hexdigest()}", "size": len(data)}
            file.write(entry(name or _path(found), data))
            return found

        settings = {
            "Env": [f"{name}={value}" for name, value in VARIABLES.items()],
            "Labels": {f"deskgym.{name}": value for name, value in labels.items()},
        }
        root = {"type": "layers", "diff_ids": [digest]}
        described = {"architecture": processor(), "os": "linux", "config": settings, "rootfs": root}
        config = add(described | {"history": [{"created_by": "deskgym"}]}, kind=_KIND.format("config.v1+json"))
        kind, name = _KIND.format("manifest.v1+json"), tag(builder.layers)
        manifest = add({"schemaVersion": 2, "mediaType": kind, "config": config, "layers": [layer]}, kind=kind)
        names = {"org.opencontainers.image.ref.name": name, "io.containerd.image.name": name}
        add({"schemaVersion": 2, "manifests": [manifest | {"annotations": names}]}, "index.json")
        add({"imageLayoutVersion": "1.0.0"}, "oci-layout")
        add([{"Config": _path(config), "RepoTags": [name], "Layers": [_path(layer)]}], "manifest.json")
        file.write(bytes(2 * tarfile.BLOCKSIZE))
        file.seek(0)
        file.write(header(_path(layer), size))


def inspect(path: Path, layers: Sequence[Layer]) -> Archived:
    """Raises `UsageError` unless it is a whole export of this recipe, for this processor."""
    try:
        with path.open("rb") as file, tarfile.open(fileobj=file, mode="r:") as archive:

            def read(name: str) -> Any:
                if not (member := archive.extractfile(name)):
                    raise KeyError(name)
                return json.loads(member.read(_MAX_JSON_BYTES))

            manifest = read(_path(read("index.json")["manifests"][0]))
            config, (layer,) = read(_path(manifest["config"])), manifest["layers"]
            labels = {name: config["config"]["Labels"][f"deskgym.{name}"] for name in ("format", "id", "recipe")}
            if (labels["format"], labels["recipe"]) != (str(FORMAT), recipe.digest(layers)):
                raise UsageError(f"{path} is the image of another release of deskgym: export it again with this one.")
            if config["architecture"] != processor():
                raise UsageError(f"{path} is for {config['architecture']} processors, and this is {processor()}.")
            member = archive.getmember(_path(layer))
            if layer["digest"] != f"sha256:{_hash(file, member.offset_data, member.size)}":
                raise UsageError(f"{path} is damaged: copy it again.")
            return Archived(labels["id"], member.offset_data, member.size)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except (tarfile.TarError, LookupError, TypeError, ValueError, RecursionError):
        raise UsageError(
            f"{path} is not a whole OCI archive from `deskgym image export`. If it is compressed, unpack it first."
        ) from None
