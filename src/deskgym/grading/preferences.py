"""Where a preference stands."""

from deskgym.core.errors import BadResult
from deskgym.core.grade import Evidence, Preference, PreferenceResult, Rating


def standing(preference: Preference, evidence: Evidence) -> PreferenceResult:
    """Pending until someone has rated it, unless there is nothing to look at."""
    if not (rating := evidence.ratings.get(preference.name)):
        try:
            preference.shown(evidence)
        except BadResult as absent:
            rating = Rating(score=0, reason=str(absent), judge="rule")
    return PreferenceResult(
        name=preference.name, status="rated" if rating else "pending", rating=rating, rubric=tuple(preference.rubric)
    )
