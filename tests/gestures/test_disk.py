"""What file managers expect of the disk that holds a home."""

import os

import pytest
from helpers import shell

from deskgym.core.desktop import DesktopSpec
from deskgym.desktop import states
from deskgym.guest import init

FOLDERS = "Desktop Documents Downloads Music Pictures Public Templates Videos"


@pytest.fixture
def bare(provider):
    with provider.start_bare(DesktopSpec()) as desktop:
        yield desktop


def test_old_and_new_files_and_folders_are_on_one_device(bare):
    devices = shell(bare, "touch Documents/new; mkdir made; stat -c %d . .bashrc .config Documents Documents/new made")
    assert len(set(devices.splitlines())) == 1, devices


def test_each_folder_of_the_home_can_be_renamed_and_moved_to_the_trash(bare):
    assert shell(bare, "stat -c '%U %a %n' *") == "".join(f"user 755 {name}\n" for name in FOLDERS.split())
    assert shell(bare, "echo a > Music/a; echo b > Videos/b; gio trash Music Videos/b .bash_logout") == ""
    assert shell(bare, "cd .local/share/Trash/files; ls -d .bash_logout Music/a b") == "b\n.bash_logout\nMusic/a\n"
    rename = "import glob, os; [os.rename(name, name.lower()) for name in glob.glob('*')]"
    assert shell(bare, f'python3 -c "{rename}"; echo *') == FOLDERS.replace("Music ", "").lower() + "\n"


def test_a_saved_state_has_a_renamed_folder(provider, bare):
    shell(bare, "echo kept > Documents/note; mv Documents Papers")
    with provider.start_bare(DesktopSpec()) as other:
        states.restore(other, states.save(bare))
        assert shell(other, "test -e Documents || cat Papers/note") == "kept\n"


def test_a_folder_is_made_again_with_all_that_it_holds_unless_it_is_large(tmp_path):
    (deep := tmp_path / "small/deep").mkdir(parents=True, mode=0o710)
    (deep / "note").write_text("kept")
    (deep / "link").symlink_to("..")
    (tmp_path / "large").mkdir()
    with (tmp_path / "large/video").open("wb") as file:
        file.truncate(17 << 20)

    def listing():
        return {path: (path.lstat().st_mode, path.lstat().st_mtime_ns) for path in tmp_path.rglob("*")}

    before, held = listing(), {name: os.open(tmp_path / name, os.O_PATH) for name in ("small", "large")}
    init.remake_folders(str(tmp_path))
    assert listing() == before
    assert [name for name, folder in held.items() if not os.fstat(folder).st_nlink] == ["small"]
    for folder in held.values():
        os.close(folder)
