"""Steps that put files on the desktop."""

from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from deskgym.osworld.context import Context
from deskgym.osworld.parts import step

Name = Annotated[str, Field(min_length=1)]


class Download(TypedDict):
    url: Name
    path: Name


class Upload(TypedDict):
    local_path: Name
    path: Name


@step(prepare=lambda assets, given: [assets.start_file(file["url"], file["path"]) for file in given["files"]])
def download(context: Context, *, files: list[Download]) -> None:
    for file in files:
        context.machine.write_file(file["path"], context.assets.start_file(file["url"], file["path"]).read_bytes())


@step(prepare=lambda assets, given: [assets.local(file["local_path"]) for file in given["files"]])
def upload_file(context: Context, *, files: list[Upload]) -> None:
    for file in files:
        context.machine.write_file(file["path"], context.assets.local(file["local_path"]).read_bytes())


@step()
def change_wallpaper(context: Context, *, path: Name) -> None:
    context.machine.change_wallpaper(path)
    context.settle()
