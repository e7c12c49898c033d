"""Which of a task's reference files are right answers, and where on the desktop an agent would have left them."""

from pathlib import Path

from deskgym.osworld.assets import Assets
from deskgym.osworld.schema import Entry, Evaluator, Getter

# Their second file is the original from which the result must differ, or a program that tests it.
_NO_ANSWER = """
check_brightness_decrease_and_structure_sim check_contrast_increase_and_structure_sim check_green_background
check_image_mirror check_image_stretch_and_center check_no_duplicates check_palette_and_structure_sim
check_python_file_by_test_suite check_saturation_increase_and_structure_sim check_sharper compare_triangle_positions
decrease_brightness increase_saturation is_gold_text_included_in_pdf
"""
_MOVED = [f"examine_{shape}_position" for shape in ("right", "table_bottom", "title_bottom", "top")]


def _files(getter: Getter) -> list[tuple[str, str]]:
    path, dest = getter.keys["path"], getter.keys["dest"]
    return list(zip(path, dest, strict=False)) if isinstance(path, list) else [(path, dest)]


def _placed(entry: Entry, assets: Assets) -> dict[str, Path]:
    sides = {getter.type: getter for getter in entry.getters}
    if set(sides) != {"vm_file", "cloud_file"} or entry.func in _NO_ANSWER.split():
        return {}
    if any(entry.options.get(option) for option in _MOVED):
        return {}
    pairs = zip(_files(sides["vm_file"]), _files(sides["cloud_file"]), strict=False)
    return {path: assets.fetch(url, name) for (path, _), (url, name) in pairs}


def answer(evaluator: Evaluator, assets: Assets) -> tuple[list[Entry], dict[str, Path]]:
    """The entries that must pass once the files are in place. Of alternatives for one path, the first is taken."""
    entries: list[Entry] = []
    files: dict[str, Path] = {}
    for entry in evaluator.entries:
        placed = _placed(entry, assets)
        if placed and all(files.get(path, asset) == asset for path, asset in placed.items()):
            entries.append(entry)
            files |= placed
    return entries, files
