"""Index files and folders, as OSWorld's earlier releases and derived benchmarks lay them out."""

import json
from pathlib import Path

import docx
import pytest
from api_tasks import note_task
from made_runs import result, write_run

from deskgym import UsageError
from deskgym.core.selection import select
from deskgym.osworld.metrics.documents.layout import contains_page_break
from deskgym.runs.regrading import _tasks


def write(root, *names, **fields):
    """Each task's instruction is its place."""
    for name in names:
        (file := root / f"{name}.json").parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(note_task(file.stem, instruction=name) | fields))


def listed(index, refused=None, **domains):
    index.parent.mkdir(exist_ok=True)
    index.write_text(json.dumps(domains))
    return {task.id: task.scenario(0).instruction for task in select([str(index)], refused=refused)}


@pytest.mark.parametrize(
    ("wanted", "others"),
    [
        (["examples/os/a", "examples/vlc/b"], ["examples_de/os/a", "examples_de/vlc/b"]),
        (["examples_de/os/a", "examples_de/vlc/b"], ["examples/os/a", "examples/os/c"]),
        (["ubuntu_examples/os/a", "ubuntu_examples/vlc/b"], []),
        (["os/a", "vlc/b"], []),
        (["examples/Windows/os/a", "examples/Windows/vlc/b"], ["examples/gimp/a"]),
        (["examples/os/a", "examples_extra/vlc/b"], []),
        (["examples_de/os/a", "examples_de/player/b"], ["examples/player/b"]),
        (["tasks/a", "tasks/b"], []),
        (["examples/os/a/a", "examples/vlc/b/b"], []),
        (["examples_de/os/a/a", "examples_de/vlc/b/b"], ["examples/os/c"]),
    ],
    ids=lambda names: names[-1] if names else "",
)
def test_an_index_finds_its_tasks_wherever_they_are_kept(tmp_path, wanted, others):
    write(tmp_path, *wanted, *others)
    assert list(listed(tmp_path / "all.json", os=["a"], vlc=["b"]).values()) == wanted
    assert [task.domain for task in select([str(tmp_path / "all.json")])] == ["os", "vlc"]


def test_a_domain_may_be_named_as_a_field_of_a_task_is(tmp_path):
    write(tmp_path, "examples/clock/a", "examples/files/b")
    assert list(listed(tmp_path / "all.json", clock=["a"], files=["b"])) == ["a", "b"]


def test_an_index_may_have_a_folder_of_its_own(tmp_path):
    write(tmp_path, "examples/os/a")
    assert listed(tmp_path / "splits/small.json", os=["a"]) == {"a": "examples/os/a"}


def test_a_missing_task_is_not_taken_from_a_translation_or_another_domain(tmp_path):
    write(tmp_path, "examples/os/a", "examples/os/b", "examples/gimp/d", "examples_de/os/c")
    found = listed(tmp_path / "all.json", refused := [], os=["a", "b", "c"], vlc=["d", "e"])
    assert list(found) == ["a", "b"] and len(refused) == 3 and "examples/os/c.json" in refused[0]


def test_another_domains_folder_does_not_stand_in_for_one_that_exists(tmp_path):
    write(tmp_path, "examples/os/a", "examples/os/b", "examples/vlc/c")
    assert list(listed(tmp_path / "all.json", refused := [], os=["a"], vlc=["b"])) == ["a"]
    assert len(refused) == 1 and "examples/vlc/b.json" in refused[0]


def test_an_index_that_fits_two_folders_alike_is_refused(tmp_path):
    write(tmp_path, "examples_de/os/a", "examples_fr/os/a")
    with pytest.raises(UsageError, match=r"both in .*examples_de/os and in .*examples_fr/os"):
        listed(tmp_path / "all.json", os=["a"])


def test_tasks_that_share_an_id_all_load_and_are_found_again(tmp_path):
    write(tmp_path, "examples/os/a", "examples/os/b", "examples/vlc/a", "examples/vlc/c", id="a")
    wanted = {"a": "examples/os/a", "a@b": "examples/os/b", "a@vlc": "examples/vlc/a", "a@c": "examples/vlc/c"}
    assert listed(tmp_path / "all.json", os=["a", "b", "a"], vlc=["a", "c"]) == wanted
    tasks = select([str(tmp_path)])  # That is the index, and then each file again.
    assert [task.id for task in tasks] == list(wanted)
    folder = write_run(tmp_path / "run", [result(task.id) for task in tasks])
    planned = {task.id: folder.manifest().tasks[task.id].model_copy(update={"source": task.source}) for task in tasks}
    assert {name: task.scenario(0).instruction for name, task in _tasks(folder, planned, (), None).items()} == wanted


def test_of_ones_own_tasks_with_one_id_only_the_second_is_refused(tmp_path):
    for name, identity in {"a": "same", "b": "same", "c": "other"}.items():
        check = {"type": "file_content", "path": name, "matches": "x"}
        (tmp_path / f"{name}.json").write_text(json.dumps({"id": identity, "instruction": "Do.", "eval": check}))
    tasks = select([str(tmp_path)], refused=(refused := []))
    assert [Path(task.source).stem for task in tasks] == ["a", "c"]
    assert len(refused) == 1 and all(part in refused[0] for part in ("'same'", "a.json", "b.json"))


def test_a_derived_benchmarks_own_fields_may_have_the_names_of_ours(tmp_path):
    theirs = {"tags": {"safe": True}, "version": "2.1", "image": "a.png", "files": ["a.txt"], "solution": "Type it."}
    write(tmp_path, "theirs", **theirs, max_steps=7)
    (task,) = select([str(tmp_path / "theirs.json")])
    assert (task.tags, task.version, task.image, task.max_steps) == ({"osworld"}, 1, None, 7)
    write(tmp_path, "mistyped", image={"pakages": ["inkscape"]})
    with pytest.raises(UsageError, match="pakages"):
        select([str(tmp_path / "mistyped.json")])


def test_the_earlier_form_of_contains_page_break_has_no_rules(tmp_path):
    fetched = {"type": "vm_file", "path": "a.docx", "dest": "a.docx"}
    write(tmp_path, "a", evaluator={"func": "contains_page_break", "result": fetched})
    assert len(select([str(tmp_path / "a.json")])) == 1
    document, scores = docx.Document(), []
    for _ in range(2):
        document.save(file := tmp_path / "a.docx")
        scores.append(contains_page_break(file).score)
        document.add_page_break()
    assert scores == [0, 1]
