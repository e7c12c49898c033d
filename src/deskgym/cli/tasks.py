import json

from deskgym.cli import options


def tasks(selection: options.Selection, plugin: options.Plugins = None, as_json: options.Json = False) -> None:
    """List tasks."""
    from deskgym.core.terminal import printable

    chosen, refused = options.chosen(selection, None, plugin)
    if as_json:
        rows = [
            {"id": task.id, "domain": task.domain, "version": task.version, "max_steps": task.max_steps}
            | {"tags": sorted(task.tags), "needs": sorted(task.needs)}
            for task in chosen
        ]
        print(json.dumps(rows, indent=1))
    else:
        width = max((len(task.id) for task in chosen), default=0)
        for task in chosen:
            print(printable(f"{task.id:{width}}  {task.domain}"))
    options.leave(refused)
