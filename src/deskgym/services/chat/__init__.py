"""Team chat as a task's service."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from flask import abort, redirect, render_template, request
from flask.typing import ResponseReturnValue

from deskgym.core.grade import Evidence
from deskgym.services import pages
from deskgym.services.site import Site

USER = "Sam Rivers"
MAX_POSTS, MAX_CHARACTERS = 500, 4000


@dataclass(frozen=True)
class Post:
    """`when` is shown as it is."""

    author: str
    text: str
    when: str = "Today"


class Chat(Site):
    """Huddle. A key of `rooms` is a `#channel`, or the name of a person for direct messages. The first opens first.

    The state has `posted`: each of the user's new messages with its `room`, `text` and whether it was `deleted` again.
    """

    def __init__(self, rooms: Mapping[str, Sequence[Post]], *, host: str = "chat.northgate.example") -> None:
        self._names = {pages.slug(name): name for name in rooms}
        if not rooms or len(self._names) < len(rooms):
            raise ValueError("give at least one room, and each a name of its own")
        self._rooms: dict[str, list[tuple[Post, int | None]]] = {
            name: [(post, None) for post in posts] for name, posts in rooms.items()
        }
        self._unread = dict.fromkeys(rooms, 0)
        self._posted: list[dict[str, Any]] = []
        self.app = app = pages.application(__name__, "Huddle", "#5b21b6")
        app.add_url_rule("/", "start", lambda: redirect(f"/rooms/{next(iter(self._names))}", 303))
        app.route("/rooms/<key>", methods=["GET", "POST"])(self._room)
        app.get("/rooms/<key>/live")(self._live)
        app.post("/posts/<int:number>/delete")(self._delete)
        super().__init__(host, app, lambda: {"posted": self._posted})

    def deliver(self, room: str, post: Post) -> None:
        """Post a message, unread, while the episode runs."""
        with self._lock:
            self._rooms[room].append((post, None))
            self._unread[room] += 1

    def posted(self, evidence: Evidence, room: str) -> list[str]:
        """For a judge: the user's new messages that stand in a room."""
        return [it["text"] for it in self.read(evidence)["posted"] if it["room"] == room and not it["deleted"]]

    def _page(self, template: str, room: str, *, seen: bool = True, fault: str = "") -> str:
        self._unread[room] *= not seen
        count = sum(self._unread.values())
        title = f"({count}) {room}" if count else room
        return render_template(
            template, room=room, posts=self._rooms[room], unread=self._unread, title=title, fault=fault
        )

    def _room(self, key: str) -> ResponseReturnValue:
        room = pages.found(self._names.get(key))
        if request.method != "POST":
            return self._page("room.html", room)
        if not 0 < len(text := request.form.get("text", "").replace("\r\n", "\n").strip()) <= MAX_CHARACTERS:
            return self._page("room.html", room, fault=f"A message has from 1 to {MAX_CHARACTERS} characters."), 422
        if len(self._posted) >= MAX_POSTS:
            abort(429)
        self._rooms[room].append((Post(USER, text), len(self._posted)))
        self._posted.append({"room": room, "text": text, "deleted": False})
        return redirect(request.path, 303)

    def _live(self, key: str) -> str:
        return self._page("live.html", pages.found(self._names.get(key)), seen="seen" in request.args)

    def _delete(self, number: int) -> ResponseReturnValue:
        post = pages.found(self._posted[number] if number < len(self._posted) else None)
        post["deleted"], room = True, post["room"]
        self._rooms[room] = [each for each in self._rooms[room] if each[1] != number]
        return redirect(f"/rooms/{pages.slug(room)}", 303)
