from contextlib import ExitStack
from typing import Annotated, Any, Literal

import typer

from deskgym.cli import options
from deskgym.core.errors import UsageError
from deskgym.core.observation import ObservationType, Protocol
from deskgym.models import Effort

_AGENTS = (
    "prompt, claude, openai, gemini, uitars, qwen, planner; replay, solution, demonstrator, noop, give-up; "
    "or module:Class."
)
_DISTURB = (
    "update-prompt, permission-dialog, network-drop, slow-loading, clipboard, read-only, crash, moved-file, "
    "moved-window; all, or any one. May be repeated."
)


def _for_models(text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Models", **more)


def run(
    selection: options.Selection,
    agent: Annotated[str | None, typer.Option(help=_AGENTS, show_default="prompt, with --model")] = None,
    model: Annotated[str | None, _for_models("NAME, SERVICE:NAME or NAME@URL.", show_default="the agent's")] = None,
    option: Annotated[
        list[str] | None, _for_models("An option of the agent. May be repeated.", "--set", metavar="NAME=VALUE")
    ] = None,
    temperature: Annotated[float | None, _for_models("From 0 to 2.", show_default="the service's")] = None,
    effort: Annotated[Effort | None, _for_models("How much the model thinks.", show_default="the service's")] = None,
    max_tokens: Annotated[int | None, _for_models("The longest reply, with its reasoning.", min=1)] = None,
    logprobs: Annotated[bool, _for_models("Ask for log-probabilities and token ids.", "--logprobs")] = False,
    max_cost: Annotated[float | None, _for_models("US dollars for the whole run, which stops there.")] = None,
    price: Annotated[
        str | None, _for_models("US dollars a million tokens, if there is no list price.", metavar="IN,OUT[,CACHED]")
    ] = None,
    concurrency: Annotated[int | None, _for_models("Calls in flight at once, over all workers.", min=1)] = None,
    model_retries: Annotated[int, _for_models("Further tries of a call in an outage.", min=0, max=100)] = 6,
    out: Annotated[
        str | None, typer.Option(help="The run folder, or s3://BUCKET/NAME.", show_default="a new one in runs/")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**62, help="The first seed.")] = 0,
    repeats: Annotated[int, typer.Option(min=1, max=100_000, help="Seeds to play, counting up.")] = 1,
    workers: Annotated[
        str | None,
        typer.Option(help="Episodes played side by side.", metavar="N|auto", show_default="1; auto with --ray"),
    ] = None,
    warm: Annotated[
        int | None,
        typer.Option(min=0, max=1000, help="Desktops set up ahead.", show_default="one for each worker, in containers"),
    ] = None,
    cpus: Annotated[
        float | None,
        typer.Option(min=0.01, help="Processors that an episode counts as.", show_default="the provider's"),
    ] = None,
    ray: Annotated[
        str | None, typer.Option(help="Play on a Ray cluster: HOST:PORT, or auto.", metavar="ADDRESS")
    ] = None,
    ray_env: Annotated[
        list[str] | None, typer.Option(help="A further variable for the nodes. May be repeated.", metavar="NAME")
    ] = None,
    max_steps: Annotated[int | None, typer.Option(min=1, help="Turns allowed.", show_default="the task's")] = None,
    max_seconds: Annotated[float | None, typer.Option(help="Time allowed for an episode's turns.")] = None,
    observation: Annotated[
        ObservationType | None, typer.Option(help="What the agent sees.", show_default="the agent's")
    ] = None,
    observe: options.Observe = None,
    allow: options.Allow = None,
    input_only: options.InputOnly = False,
    provider: options.Provider = options.DEFAULT_PROVIDER,
    assets: options.Assets = None,
    network: options.Network = False,
    plugin: options.Plugins = None,
    protocol: Annotated[Protocol, typer.Option(help="osworld has its pauses, and no error feedback.")] = "deskgym",
    disturb: Annotated[list[str] | None, typer.Option(help=_DISTURB, metavar="KIND[@STEP]")] = None,
    user: Annotated[str, typer.Option(help="Who answers the agent's questions: rule, person, or a model.")] = "rule",
    judge: options.Judge = None,
    human_steps: options.HumanSteps = None,
    screen: options.Screen = "1920x1080",
    session: options.Session = "gnome",
    memory_mib: options.Memory = 4096,
    disk_mib: options.Disk = 2048,
    strict_settle: Annotated[bool, typer.Option("--strict-settle", help="Wait for late repaints too.")] = False,
    retries: Annotated[int, typer.Option(min=0, help="Further attempts after a harness error.")] = 2,
    record: options.Record = False,
    headless: Annotated[
        Literal["true", "false"], typer.Option(help="false opens the live view.", case_sensitive=False)
    ] = "true",
) -> None:
    """Play tasks and grade them. The same command again resumes the run in --out."""
    from deskgym.agents import default_observation
    from deskgym.agents.settings import agent_name, parse_options
    from deskgym.desktop import recording
    from deskgym.env.disturbances.schedule import parse_disturb
    from deskgym.env.extras import Extras
    from deskgym.env.making import desktop_spec
    from deskgym.models.budget import Limits
    from deskgym.models.failures import OutOfFunds
    from deskgym.reports.document import document
    from deskgym.reports.human_steps import read_human_steps
    from deskgym.reports.run import read_runs
    from deskgym.reports.terminal import show
    from deskgym.runs import driver
    from deskgym.runs.parcels import Belongings
    from deskgym.runs.records import Settings
    from deskgym.runs.stores import place

    agent, count = agent_name(agent, model), options.worker_count(workers or ("auto" if ray else "1"))
    if ray and warm:
        raise UsageError("--warm keeps desktops on this machine, and does not go with --ray.")
    if record:
        recording.require()
    limits = Limits.given(concurrency, max_cost, price, model_retries)
    settings = Settings.given(
        agent=agent,
        model=model,
        temperature=temperature,
        effort=effort,
        max_tokens=max_tokens,
        logprobs=logprobs or None,
        **Extras.given(observe or (), allow or (), input_only).model_dump(),
        options=parse_options(option),
        max_seconds=max_seconds,
        observation=observation or default_observation(agent),
        provider=provider,
        desktop=desktop_spec(
            options.screen_size(screen), memory_mib=memory_mib, disk_mib=disk_mib, network=network, session=session
        ),
        max_steps=max_steps,
        strict_settle=strict_settle,
        protocol=protocol,
        disturb=parse_disturb(disturb or ()),
        user=user,
        judge=judge,
    )
    human = read_human_steps(human_steps)
    tasks, refused = options.chosen(selection, assets, plugin)
    folder = place(out or options.new_folder())
    seeds = range(seed, seed + repeats)
    try:
        with ExitStack() as stack:
            if headless == "false":
                from deskgym.viewer.server import Viewer

                stack.enter_context(Viewer(folder, tasks=tasks)).announce("/live")
            counts = driver.run(
                tasks,
                seeds,
                settings,
                folder,
                workers=count,
                warm=warm,
                cpus=cpus,
                retries=retries,
                limits=limits,
                record=record,
                ray=ray,
                belongings=Belongings(assets, plugin or (), ray_env or ()),
            )
    except OutOfFunds as error:
        show(document(read_runs([folder]), human), details=False)
        raise OutOfFunds(f"{error} To resume, give --out {folder}") from None
    except KeyboardInterrupt:
        typer.echo(f"Interrupted. To resume, run the same command with --out {folder}", err=True)
        raise
    show(document(read_runs([folder]), human), details=False)
    options.leave(refused, "error" in counts)
