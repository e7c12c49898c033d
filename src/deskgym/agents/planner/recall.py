"""Picking what bears on the matter at hand."""

import math
import re
from collections import Counter
from collections.abc import Sequence


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w{2,}", text.casefold())}


def relevance(texts: Sequence[str], query: str) -> list[float]:
    """For each text, the words that it shares with the query. A word that few texts have counts for more."""
    wanted = _words(query)
    shared = [_words(text) & wanted for text in texts]
    counts = Counter(word for words in shared for word in words)
    return [sum(math.log(1 + len(texts) / counts[word]) for word in sorted(words)) for words in shared]
