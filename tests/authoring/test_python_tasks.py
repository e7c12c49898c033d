import pytest
from helpers import TASK_FILE, cli, shell

import deskgym
from deskgym import Check, HarnessError, Scenario, UsageError, Verdict, load_tasks
from deskgym.authoring.files import Home, executable
from deskgym.grading import engine

TASK = """from deskgym import *
from ._words import WORD
def build(rng):
    return Scenario(instruction=WORD, setup=[], checks=[Check("c", [], lambda evidence: Verdict(0, ""))])
TASK = Task(id="mine/a", domain="mine", build=build)
"""


def saved(folder, source=TASK, word="one"):
    folder.mkdir(exist_ok=True)
    (folder / "_words.py").write_text(f"WORD = {word!r}")
    (folder / "a.py").write_text(source)
    return folder


def test_each_folder_has_its_own_private_modules_which_count_towards_the_hash(tmp_path):
    one, two = (load_tasks(saved(tmp_path / word, word=word))[0] for word in ("one", "two"))
    assert (one.scenario(0).instruction, two.scenario(0).instruction) == ("one", "two")
    assert one.digest != two.digest


def test_a_package_can_be_a_suite(tmp_path):
    saved(tmp_path / "tasks")
    (tmp_path / "acme.py").write_text("import deskgym\ndef tasks(): return deskgym.load_tasks('tasks')")
    assert cli("tasks", "acme:tasks", cwd=tmp_path).stdout.split() == ["mine/a", "mine"]


@pytest.mark.parametrize(
    ("old", "new", "error", "told"),
    [
        ("build=build", "build=build, max_steps='9'", UsageError, "line 5: ValueError: max_steps must be"),
        ("build=build", "build=build, image=ImageExtension('gimp')", UsageError, "line 5: .*packages is a list"),
        ("setup=[]", "setup=['gedit']", HarnessError, "line 4: ValueError: setup must be a list"),
        ("setup=[]", "setup=[], near_misses=[NearMiss('m', 'd')]", HarnessError, "line 4: .*not among the checks"),
        ("return ", "", HarnessError, "build must return a Scenario"),
    ],
)
def test_a_broken_task_names_its_file_and_field(tmp_path, old, new, error, told):
    with pytest.raises(error, match=f"a.py.*{told}"):
        load_tasks(saved(tmp_path, TASK.replace(old, new)))[0].scenario(0)


def test_giving_up_on_an_infeasible_task_does_not_excuse_damage():
    def score(intact):
        check = Check("intact", [], lambda evidence: Verdict(intact, ""))
        scenario = Scenario(instruction="Do.", setup=[], checks=[check], feasible=False)
        return engine.judge(scenario, deskgym.Evidence({}, "gave-up")).score

    assert (score(True), score(False)) == (1, 0)


@pytest.mark.parametrize(
    ("deed", "passed"),
    [
        ("echo 1 > out/result.txt", True),
        ("touch out/.~lock.a# out/a.txt~ out/work.xcf ../scratch.py", True),
        ("touch out/stray.txt", False),
        ("mkdir out/more", False),
        ("echo 1 >> in/other.txt", False),
        ("rm in/other.txt", False),
        ("rmdir empty", False),
        ("rm in/other.txt; mkfifo in/other.txt", False),
        ("truncate -s 2G out/result.txt", False),
    ],
)
def test_the_other_files_are_guarded(kept_desktop, deed, passed):
    shell(kept_desktop, "rm -rf Work")
    files = {"Work/in/other.txt": "a", "Work/out/old.txt": "b", "Work/empty": None}
    home = Home(files, results=["Work/out/result.txt"], tidy=["Work/out/*"], allowed=["*.xcf"])
    home.write(kept_desktop)
    assert shell(kept_desktop, f"cd Work; {deed}") == ""
    scenario = Scenario(instruction="Do.", setup=[], checks=[home.untouched])
    assert engine.judge(scenario, engine.collect(scenario, kept_desktop, "done")).success == passed


@pytest.mark.parametrize(
    ("deed", "runs"),
    [("touch hook", b""), ("install a hook", b"yes"), ("ln -s a hook", b""), ("chmod +x a; ln -s a hook", b"yes")],
)
def test_a_file_is_executable_by_its_own_mode_or_by_that_of_its_links_target(kept_desktop, deed, runs):
    shell(kept_desktop, f"rm -rf Hooks; mkdir Hooks; cd Hooks; touch a; ln -s loop loop; {deed}")
    assert executable("Hooks/hook").collect(kept_desktop) == runs


def test_a_task_starts_from_a_saved_state(provider, tmp_path):
    with deskgym.make(TASK_FILE, provider=provider) as env:
        env.reset(seed=0)
        shell(env.desktop, "echo kept > Documents/a.txt; rmdir Music; gsettings set org.gnome.shell favorite-apps []")
        shell(env.desktop, "echo system > /etc/ours; rm /usr/bin/bc", root=True)
        env.save_state(tmp_path / "state.tar.gz")
    task = saved(tmp_path, TASK.replace("build=build", "build=build, initial_state='state.tar.gz'"))
    with deskgym.make(task, provider=provider, observation="a11y_tree") as env:
        observation, _ = env.reset(seed=0)
        assert "Thunderbird" not in observation["accessibility_tree"]  # The dock has read the saved setting.
        script = "cat Documents/a.txt /etc/ours; stat -c %U Documents/a.txt /etc/ours; ls -d Music /usr/bin/bc Videos"
        assert shell(env.desktop, f"{script} 2>/dev/null").split() == ["kept", "system", "user", "root", "Videos"]
