"""A run's content, without its steps, and with what reviewers have said."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from deskgym.core.errors import UsageError
from deskgym.models.usage import Usage
from deskgym.reports.causes import Diagnosis, diagnose
from deskgym.runs.records import Key, Manifest, Result, Review, graded
from deskgym.runs.stored import StoredRun, runs_in
from deskgym.runs.stores import Place, place


def _override(result: Result, reviews: Sequence[Review]) -> float | None:
    latest = next((review.score for review in reversed(reviews) if review.score is not None), None)
    return None if latest == "original" or not result.grade else latest


@dataclass(frozen=True)
class Run:
    """An overridden result has the person's `score`, and still the grader's `grade`."""

    folder: StoredRun
    manifest: Manifest
    episodes: Mapping[Key, Result]
    reviews: Mapping[Key, Sequence[Review]]
    overridden: frozenset[Key]
    usage: Usage | None
    notices: Sequence[str]

    @classmethod
    def read(cls, folder: StoredRun) -> "Run":
        manifest, episodes = folder.look()
        reviews, overridden = defaultdict[Key, list[Review]](list), set()
        for review in folder.reviews():
            reviews[review.task, review.seed].append(review)
        for key in reviews.keys() & episodes.keys():
            if (score := _override(episodes[key], _current(episodes[key], reviews[key]))) is not None:
                episodes[key] = episodes[key].model_copy(update={"status": "scored", "score": score})
                overridden.add(key)
        try:
            usage = folder.usage()
        except UsageError as damage:
            usage = None
            folder.notices.add(str(damage))
        return cls(folder, manifest, episodes, dict(reviews), frozenset(overridden), usage, sorted(folder.notices))

    @property
    def path(self) -> Place:
        return self.folder.path

    @cached_property
    def results(self) -> list[Result]:
        return list(self.episodes.values())

    @cached_property
    def graders_results(self) -> list[Result]:
        """The results as they would be without any override."""
        return [
            result.model_copy(update=graded(result.grade)) if result.grade and key in self.overridden else result
            for key, result in self.episodes.items()
        ]

    @cached_property
    def overridden_tasks(self) -> frozenset[str]:
        return frozenset(task for task, _ in self.overridden)

    @cached_property
    def extended_images(self) -> dict[str, str]:
        """The image of each task that has one of its own."""
        return {name: task.image for name, task in self.manifest.tasks.items() if task.image}

    @cached_property
    def causes(self) -> dict[Key, Diagnosis]:
        found = {key: diagnose(it, _current(it, self.reviews.get(key, ()))) for key, it in self.episodes.items()}
        return {key: diagnosis for key, diagnosis in found.items() if diagnosis}

    @property
    def planned(self) -> int:
        return sum(len(task.seeds) for task in self.manifest.tasks.values())

    @property
    def player(self) -> str:
        settings = self.manifest.settings
        return f"{settings.agent} on {settings.model}" if settings.model else settings.agent


def _current(result: Result, reviews: Sequence[Review]) -> list[Review]:
    return [review for review in reviews if review.attempt == result.attempt]


def read_runs(paths: Sequence[str | Place]) -> list[Run]:
    """A folder that is not a run stands for the runs below it."""
    return [Run.read(folder) for path in paths for folder in runs_in(place(path))]
