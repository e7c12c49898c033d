from typing import Annotated

import typer

from deskgym.cli import options


def clean(
    provider: options.Provider = "sandbox",
    images: Annotated[bool, typer.Option("--images", help="Remove the current image too.")] = False,
) -> None:
    """Remove outdated images, and what killed runs left behind. Runs, and whatever is in use, stay."""
    from deskgym.live import broadcast
    from deskgym.providers import load_provider

    removed = [*load_provider(provider).clean(images=images), *broadcast.clean()]
    print("\n".join(f"Removed {item}" for item in removed) or "Nothing to remove.")
