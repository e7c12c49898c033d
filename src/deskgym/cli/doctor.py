from typing import Annotated

import typer


def doctor(
    provider: Annotated[str | None, typer.Option(help="Also start one of this provider's desktops and try it.")] = None,
) -> None:
    """Say what this machine lacks, and how to fix it."""
    from deskgym.providers import load_provider
    from deskgym.providers.trial import try_desktop

    chosen = load_provider(provider or "sandbox")
    findings = chosen.diagnose()
    if provider and all(finding.level != "problem" for finding in findings):
        chosen.prepare()
        findings = [*chosen.diagnose(), *try_desktop(chosen)]
    for finding in findings:
        print(f"{finding.level:8}{finding.subject}: {finding.message}")
    raise typer.Exit(int(any(finding.level == "problem" for finding in findings)))
