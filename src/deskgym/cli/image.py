import typer

from deskgym.cli import options

app = typer.Typer(no_args_is_help=True, help="Build or inspect the desktop image.")


@app.command()
def build(provider: options.Provider = "sandbox") -> None:
    """Build the image unless it is cached, and print its id."""
    from deskgym.providers import load_provider

    print(load_provider(provider).prepare())


@app.command()
def packages(provider: options.Provider = "sandbox") -> None:
    """List the image's packages with their versions."""
    from deskgym.providers import load_provider

    for name, version in load_provider(provider).packages().items():
        print(f"{name}\t{version}")
