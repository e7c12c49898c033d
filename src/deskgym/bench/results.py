"""Runs the parts of the benchmark, and prints what they found."""

import os
import platform
from collections.abc import Collection
from dataclasses import asdict
from statistics import median
from typing import Any

from rich import box
from rich.table import Table

from deskgym.bench import endurance, memory, scheduling, speed, staleness, viewing
from deskgym.core.desktop import Provider
from deskgym.core.selection import select
from deskgym.core.terminal import console

PARTS = ("speed", "reset", "memory", "stale", "endurance", "viewer", "scheduling", "pool", "rollouts")


def measure(provider: Provider, parts: Collection[str], *, repeats: int, seeds: int) -> dict[str, Any]:
    """The figures, ready for JSON."""
    found: dict[str, Any] = {"image": provider.prepare(), "cores": os.cpu_count(), "system": platform.platform()}
    with console(stderr=True).status("Measuring") as status:
        if "speed" in parts:
            status.update("Timing operations beside the baseline")
            found["speed"] = [asdict(each) | {"ratio": each.ratio} for each in speed.compare(provider, repeats)]
        if "reset" in parts:
            status.update("Timing resets")
            found["reset_seconds"] = speed.reset_seconds(provider, max(1, repeats // 4))
        if "memory" in parts:
            status.update("Weighing one more desktop")
            found["memory_mib"] = memory.one_more_desktop(provider, reads=5 * repeats)
        if "stale" in parts:
            frames: list[staleness.Frame] = []
            for task in select(["smoke"]):
                status.update(f"Looking for stale frames in {task.id}")
                frames += [frame for seed in range(seeds) for frame in staleness.frames(provider, task, seed)]
            found["frames"] = {
                "count": len(frames),
                "median_seconds": median(frame.seconds for frame in frames),
                "stale": [asdict(frame) for frame in frames if frame.change],
            }
        if "endurance" in parts:
            status.update("Playing one long episode")
            found["endurance"] = endurance.endurance(provider, 100 * max(1, repeats // 2))
        if "viewer" in parts:
            status.update("Opening large runs in the viewer")
            found["viewer"] = viewing.openings(provider, max(1, repeats // 4), episodes=500 * min(repeats, 20))
        if "scheduling" in parts:
            status.update("Scheduling episodes on Ray")
            found["scheduling"] = scheduling.scheduling(1000 * repeats)
        if "pool" in parts:
            from deskgym.bench.rollouts import resets

            status.update("Timing resets with the warm pool")
            found["pool"] = resets(provider, max(1, repeats // 4))
        if "rollouts" in parts:
            from deskgym.bench.rollouts import rate

            status.update("Collecting groups of rollouts")
            found["rollouts"] = rate(provider, min(repeats, 8), min(repeats, 8))
    return found


def show(found: dict[str, Any]) -> None:
    out = console()
    out.print(f"Image {found['image']}, {found['cores']} cores, {found['system']}")
    if "speed" in found:
        table = Table("median of", "deskgym", "baseline", "ratio", "target", box=box.SIMPLE_HEAD)
        for row in found["speed"]:
            target = f"{row['target']}x" + ("" if row["ratio"] >= row["target"] else " MISSED")
            times = (f"{row[key] * 1000:.1f} ms" for key in ("ours", "baseline"))
            table.add_row(row["operation"], *times, f"{row['ratio']:.1f}x", target)
        out.print(table)
    if "reset_seconds" in found:
        out.print("Reset: " + "; ".join(f"{key} {value:.1f} s" for key, value in found["reset_seconds"].items()))
    if "memory_mib" in found:
        out.print("One more desktop: " + "; ".join(f"{key} {mib:.0f} MiB" for key, mib in found["memory_mib"].items()))
    if long := found.get("endurance"):
        out.print(
            f"Over {long['steps']} steps, the last tenth took {long['last_seconds']:.1f} s and the first "
            f"{long['first_seconds']:.1f} s: {long['ratio']:.2f} times. Memory grew by {long['growth_mib']:.0f} MiB."
        )
    for it in found.get("viewer", ()):
        out.print(
            f"The viewer opens {it['size']:,} {it['of']} in {it['seconds']:.2f} s, "
            f"and a tenth of them in {it['tenth_seconds']:.2f} s: {it['ratio']:.1f} times.",
            soft_wrap=True,
        )
    if scheduled := found.get("scheduling"):
        runs = (
            f"{it['episodes']:,} episodes in {it['seconds']:.1f} s with {it['driver_mib']:.0f} MiB"
            for it in scheduled["runs"]
        )
        verdict = "" if scheduled["ratio"] <= scheduled["target"] else " MISSED"
        out.print(
            f"On Ray, the driver plays {' and '.join(runs)}: {scheduled['ratio']:.1f} times{verdict}.", soft_wrap=True
        )
    if pool := found.get("pool"):
        out.print(
            f"Through the server, a reset takes {pool['cold_seconds']:.1f} s cold, {pool['drained_seconds']:.1f} s "
            f"with the pool drained and {pool['full_seconds'] * 1000:.0f} ms with it full: "
            f"{pool['ratio']:.0f} times as fast{'' if pool['ratio'] >= pool['target'] else ' MISSED'}.",
            soft_wrap=True,
        )
    if it := found.get("rollouts"):
        out.print(
            f"{it['groups']} groups of {it['size']} rollouts of {it['turns']} turns take {it['seconds']:.0f} s: "
            f"{it['per_minute']:.1f} a minute, with the processors {it['busy']:.0%} busy.",
            soft_wrap=True,
        )
    if frames := found.get("frames"):
        stale, count = frames["stale"], frames["count"]
        out.print(
            f"Smoke solutions: {len(stale)} of {count} frames stale ({len(stale) / count:.1%}); "
            f"settling and screenshot take {frames['median_seconds'] * 1000:.0f} ms in the median"
        )
        for frame in stale:
            out.print(f"  {frame['task']}, after {frame['turn']}: {frame['change']}", soft_wrap=True)
