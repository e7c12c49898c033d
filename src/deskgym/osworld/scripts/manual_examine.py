"""Do OSWorld's tasks yourself, one after another, and see their grades."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from deskgym.core.errors import UsageError, nearest
from deskgym.core.selection import select
from deskgym.env.making import desktop_spec
from deskgym.osworld.api.machines import PAIRS
from deskgym.osworld.api.settings import OUR_IMAGE
from deskgym.osworld.scripts import flags, plan
from deskgym.runs.records import PERSON, Settings
from deskgym.viewer.playing import MAX_TURNS, play_by_hand


def main(arguments: Sequence[str]) -> int:
    args = flags.for_examining(__doc__, arguments)
    name = args.provider_name or ("vmware" if args.path_to_vm else OUR_IMAGE)
    image = args.path_to_vm or ("osworld" if name in PAIRS else "")  # OSWorld's names mean its own machines.
    listed = plan.listed_files(args)
    if not (files := [file for (_, name), file in listed.items() if args.example_id in (None, name)]):
        hint = nearest(args.example_id or "", (name for _, name in listed))
        raise UsageError(f"{args.test_all_meta_path} lists no task {args.example_id!r} under {args.domain!r}.{hint}")
    tasks = select(map(str, files), cache if (cache := Path(args.cache_dir)).is_dir() else None)
    settings = Settings(
        agent=PERSON,
        observation=args.observation_type,
        provider=f"{name}@{image}" if image else name,
        desktop=desktop_spec((args.screen_width, args.screen_height), network=bool(args.network)),
        max_steps=args.max_steps or MAX_TURNS,
    )
    out = Path(args.result_dir, f"{datetime.now():%Y-%m-%d-%H%M%S}")
    results = play_by_hand(tasks, 0, settings, out, port=0, browser=not args.headless, record=True)
    return int(any(result.status == "error" for result in results))
