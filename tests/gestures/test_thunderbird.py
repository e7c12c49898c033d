"""Thunderbird, with mail in local files."""

import pytest
from gesturing import HOME, NAMES, click, double_click, drag, keys, named, right_click, write

from deskgym.desktop import setup

MAIL = f"{HOME}/.thunderbird/default/Mail/localhost"
MESSAGE = """From - Mon Mar 11 09:00:00 2024
X-Mozilla-Status: 0001
X-Mozilla-Status2: 00000000
Message-ID: <{0}@mail.example>
Date: 11 Mar 2024 09:00:00 -0500
From: Ann Lee <ann@mail.example>
To: user@example.com
Subject: {0}

alpha

"""


class TestThunderbird:
    SETUP = (
        setup.write_files({f"{MAIL}/Inbox": "".join(map(MESSAGE.format, NAMES[:10]))}),
        setup.write_files({f"{MAIL}/Filed": ""}),
        setup.start("thunderbird", window="Thunderbird", element="Local Folders"),
    )

    @pytest.fixture(autouse=True)
    def inbox(self, agent):
        """It has a message for each test."""
        self.message = named(agent.name, "static", 0)
        agent.do(click("user@example.com", "tree-item"), keys("right"))
        agent.do(click("Inbox", "tree-item"))

    def test_drag_a_message_onto_a_folder_and_undo(self, agent):
        agent.do(drag(self.message, named("Filed", "tree-item")))
        agent.expect(lambda: agent.name in agent.text(f"{MAIL}/Filed"), True)
        agent.expect(lambda: agent.shows(self.message), False)
        agent.do(keys("ctrl+z"))
        agent.sees(self.message)

    def test_double_click_opens_a_tab_and_right_click_a_menu(self, agent):
        agent.do(double_click(self.message))
        agent.window(agent.name)
        agent.do(keys("ctrl+w"))
        agent.do(right_click(self.message))
        agent.clicks("Copy To", named("user@example.com", "menu"), named("Filed", "menu-item"))
        agent.expect(lambda: agent.name in agent.text(f"{MAIL}/Filed"), True)

    def test_save_and_attach_by_typed_path_in_a_new_window(self, agent):
        path = f"{HOME}/Public/{agent.name}.eml"
        agent.do(click(self.message), keys("ctrl+s"), keys("ctrl+a"), write(path), keys("enter"))
        agent.expect(lambda: f"Subject: {agent.name}" in agent.text(path), True)
        agent.do(keys("ctrl+n"), keys("ctrl+shift+a"), write(path), keys("enter"))
        agent.sees("1 Attachment")
        self.discard(agent)

    def test_save_and_attach_by_mouse(self, agent):
        agent.do(right_click(self.message))
        agent.do(click("Save As…"))
        agent.save_by_mouse("Documents", f"{agent.name}.eml")
        agent.expect(lambda: f"Subject: {agent.name}" in agent.text(f"Documents/{agent.name}.eml"), True)
        agent.desktop.write_file(f"Music/{agent.name}.txt", b"alpha")
        agent.clicks("New Message", named("Attach", "push-button"))
        agent.open_by_mouse("Music", f"{agent.name}.txt")
        agent.sees("1 Attachment")
        self.discard(agent)

    def test_copy_and_paste(self, agent):
        agent.do(keys("ctrl+n"))
        agent.window("Write:")
        agent.copy_in_editor("delta")
        agent.do(click("Subject", "entry"), write("x"), keys("ctrl+v"), keys("ctrl+a"), keys("ctrl+c"))
        agent.window("Write: xdelta")
        assert agent.paste_in_editor() == "xdelta"
        self.discard(agent)

    def discard(self, agent):
        agent.do(keys("ctrl+w"))
        agent.do(click("Discard changes"))
