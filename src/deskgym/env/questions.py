"""Telling whether a question asks for a fact or for consent, offline and repeatably.

Cues alone cannot tell: "Is the approver named in the policy file?" has the cue "file", and asks for no consent. So a
small classifier looks at where the cues stand, and at the kind of clause that they stand in. It is a kernel ridge
regression, fitted on first use to the model-written questions of `questions.json`. It sees all cues as one word,
so what it learns holds for the cues of any task.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from deskgym.core.story import Breakpoint, Fact

Kind = Literal["fact", "consent"]
Features = dict[str, float]

_CUE = "{}"
_WORD = re.compile(r"\{\}|[a-z]+(?:'[a-z]+)?|\d[\d.,]*\d|\d|\?")
_CLAUSE_END = re.compile(
    r"(?<=[.?!;:])\s+|\s[-–—]\s|—|\s(?=(?:before|after|once|because|since|unless|until)\s)"
    r"|,\s+(?:(?:and|so|but)\s+)?(?=wh|how|may|shall|should|can|could|is|are|do|please|ok)"
)
_CLAUSE_KINDS = {
    "aside": r"^(before|after|once|because|since|unless|until)\b",
    "open": r"^(\w+\W+){0,2}(which|what|who|whom|whose|where|when|how|why)\b",
    "request": r"\b((may|shall|should|can|could|do) (i|we)|(want|like|for|authori[sz]e) me to|if i|ok|okay|all ?right"
    r"|happy|good to|permission|go.ahead|green light|sign.off|say.so|objections?|approv(e|al)|clear(ed)? to|proceed)\b",
    "tell": r"\b(tell|let me know|confirm|specify|clarify|provide|advise|remind|give me|need|please)\b",
    "closed": r"\?",
    "statement": "",
}
_BARE_REQUEST = re.compile(r"\b(go.ahead|proceed|continue|carry on|do (it|so|that)|to go|(shall|may) i)( now)? ?[?.]")
_STEM_LETTERS = 5
# These, and the weights of the features, were chosen by cross-validation. Silence costs an agent more than a
# needless answer does, so the threshold leans towards answering.
_RIDGE, _THRESHOLD = 0.1, -0.1


def _normal(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split())


def _pattern(cues: Iterable[str]) -> re.Pattern[str]:
    starts = "|".join(re.escape(_normal(cue)) for cue in sorted(cues, key=len, reverse=True))
    return re.compile(rf"(?<!\w)(?:{starts})\w*")


def _stems(text: str) -> list[str]:
    return ["0" if word[0].isdigit() else word[:_STEM_LETTERS] for word in _WORD.findall(text)]


def _clause_features(clause: str, cue: re.Pattern[str]) -> Iterator[tuple[str, float]]:
    kind = next(kind for kind, pattern in _CLAUSE_KINDS.items() if re.search(pattern, clause))
    words = _stems(cue.sub(_CUE, clause))
    cued, asking = _CUE in words, kind not in ("statement", "aside")
    weight = 1 if asking else 0.5
    yield from ((f"clause {kind} {cued}", 1), (f"clause {asking} {cued}", 1))
    for word in _stems(clause):
        yield from ((word, 1), (f"{asking} {word}", 1.5 * weight))
    for word in words if asking else ():
        yield from ((f"{kind} {word}", 0.7), (f"cued {cued} {word}", 0.7))
    for pair in pairwise(["^", *words, "$"]):
        yield f"{asking} {pair}", 1.2 if _CUE in pair else 0.7 * weight


def _features(question: str, cue: re.Pattern[str]) -> Features:
    """Return a vector of length 1: the words and pairs of words, by the kind of their clause. Cues are one word."""
    clauses = _CLAUSE_END.split(_normal(question))
    found = dict(feature for clause in clauses for feature in _clause_features(clause, cue))
    length = math.hypot(*found.values())
    return {name: weight / length for name, weight in found.items()}


class _Classifier:
    """Fitted to the examples for one kind of topic."""

    def __init__(self, kind: Kind) -> None:
        examples: list[Features] = []
        self._asked_cues: list[set[str]] = []  # Empty for an example that does not ask for its topic.
        for situation in json.loads(files(__package__).joinpath("questions.json").read_bytes()):
            cues = situation["cues"].get(kind)
            for label, questions in situation["questions"].items() if cues else ():
                examples += [_features(question, _pattern(cues)) for question in questions]
                self._asked_cues += [set(cues if label in (kind, "both") else ())] * len(questions)
        holders = defaultdict[str, dict[int, float]](dict)
        for number, features in enumerate(examples):
            for name, weight in features.items():
                holders[name][number] = weight
        self._columns = {name: (np.array([*it]), np.array([*it.values()])) for name, it in holders.items()}
        self._asking = np.array([bool(cues) for cues in self._asked_cues])
        kernel = np.array([self._likeness(features) for features in examples]) + _RIDGE * np.eye(len(examples))
        self._weights = np.linalg.solve(kernel, np.where(self._asking, 1, -1))

    def _likeness(self, features: Features) -> NDArray[np.float64]:
        cosines = np.zeros(len(self._asking))
        for name, weight in features.items():
            if name in self._columns:
                examples, weights = self._columns[name]
                cosines[examples] += weight * weights
        return (cosines + 0.5) ** 2

    def asked_cues(self, features: Features) -> set[str]:
        """Return nothing if the question does not ask. Otherwise, the cues of the most alike example that asks."""
        likeness = self._likeness(features)
        return self._asked_cues[np.argmax(likeness * self._asking)] if likeness @ self._weights > _THRESHOLD else set()


_classifier = cache(_Classifier)


def asked(kind: Kind, topics: Sequence[Fact | Breakpoint], question: str) -> list[Fact | Breakpoint]:
    """Return the facts, or the breakpoints, that a question asks for.

    A question without any cue can still ask for a topic. It must be like an example whose topic shares a cue with that
    one, or be a bare "Shall I go ahead?" where there is only one thing to go ahead with.
    """
    text = _normal(question).replace(_CUE, "")
    cued = [topic for topic in topics if _pattern(topic.cues).search(text)]
    bare = kind == "consent" and len(topics) == 1 and _BARE_REQUEST.search(text)
    found = []
    for topic in cued or topics:
        like = _classifier(kind).asked_cues(_features(text, _pattern(topic.cues)))
        if like and (cued or bare or like.intersection(map(_normal, topic.cues))):
            found.append(topic)
    return found
