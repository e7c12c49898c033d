"""What the planner keeps for a whole episode. Each prompt gets the part that bears on it."""

import re
from collections.abc import Iterable, Sequence

from deskgym.agents.planner.perception import active_window, windows
from deskgym.agents.planner.recall import relevance
from deskgym.core.actions import Action, Press, Type
from deskgym.core.observation import Element
from deskgym.desktop.elements import ancestors, is_window, visible

_KINDS = (
    "csv doc docx eml gif html jpeg jpg json md mp3 mp4 odp ods odt pdf png ppt pptx py sh svg txt xcf xls xlsx zip"
)
_FILE = re.compile(rf"(?<![\w~/.-])[\w~/.-]{{1,200}}\.(?:{_KINDS.replace(' ', '|')})\b")
_MAX_ENTRY = 500


class Memory:
    def __init__(self) -> None:
        self.findings: list[str] = []
        self.files: dict[str, str] = {}
        """Where each was first seen."""
        self.windows: dict[str, bool] = {}
        """Whether each is still on the screen."""
        self.clipboard = ""
        self._window, self._selection = "", ""

    def see(self, tree: Sequence[Element]) -> None:
        self.windows = dict.fromkeys(self.windows, False) | {each.name: True for each in windows(tree) if each.name}
        if active := active_window(tree):
            self._window = active.name
        selection = []
        for element in tree:
            files = _FILE.findall(element.name[:_MAX_ENTRY]) if visible(element) else []
            if files or ("selected" in element.states and element.role not in ("page-tab", "menu", "menu-item")):
                home = next(filter(is_window, reversed([element, *ancestors(element, tree)])), None)
                for name in files:
                    self.files.setdefault(name, f"seen in {home.name!r}" if home else "seen on the desktop")
                if "selected" in element.states and home and home is active:
                    selection.append(element.text or element.name)
        self._selection = ", ".join(dict.fromkeys(filter(None, selection)))[:_MAX_ENTRY]

    def did(self, actions: Iterable[Action]) -> None:
        for place, action in enumerate(actions):
            if isinstance(action, Type):
                for name in _FILE.findall(action.text[:_MAX_ENTRY]):
                    self.files.setdefault(name, f"typed in {self._window!r}")
            elif isinstance(action, Press) and "ctrl" in action.keys and action.keys[-1] in ("c", "x"):
                # After an earlier action of the turn, what was seen selected may no longer be.
                what = repr(self._selection) if self._selection and not place else "the selection"
                self.clipboard = f"{what}, {'copied' if action.keys[-1] == 'c' else 'cut'} in {self._window!r}"

    def learn(self, findings: Iterable[str]) -> None:
        self.findings = list(dict.fromkeys([*self.findings, *(each[:_MAX_ENTRY] for each in findings)]))

    def recall(self, query: str, characters: int) -> list[str]:
        """The most relevant entries that fit, and of equals findings and the newest. They keep their order."""
        entries = [f"Window {name!r}: {'open' if shown else 'gone'}" for name, shown in self.windows.items()]
        entries += [f"File {name}: {where}" for name, where in self.files.items()]
        noticed = len(entries)
        entries += self.findings
        scores, kept = relevance(entries, query), []
        for place in sorted(range(len(entries)), key=lambda at: (scores[at] + 2 * (at >= noticed), at), reverse=True):
            if len(entries[place]) <= characters:
                characters -= len(entries[place])
                kept.append(place)
        return [entries[place] for place in sorted(kept)] + [f"Clipboard: {self.clipboard}"] * bool(self.clipboard)
