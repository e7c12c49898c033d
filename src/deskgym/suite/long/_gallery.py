"""A site whose pages have pictures to download."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from flask import Response, render_template_string, request

from deskgym.authoring.web import Site
from deskgym.services import pages
from deskgym.suite.chromium._moves import follow

_PAGE = """{% extends "frame.html" %}{% block main %}<h1>{{ title }}</h1><p>{{ text }}</p>
<div class="grid" style="grid-template-columns: repeat(3, 1fr)">
{% for name in links %}<a class="card" href="/{{ slug(name) }}">{{ name }}</a>{% endfor %}
{% for it in photos %}<figure class="card" style="margin: 0">
<img src="/files/{{ it.file }}" alt="" style="width: 100%"><figcaption>{{ it.caption }}</figcaption>
<a href="/files/{{ it.file }}?download" aria-label="Download {{ it.file }}">Download</a></figure>{% endfor %}
</div>{% endblock %}"""


@dataclass(frozen=True)
class Photo:
    file: str
    caption: str
    jpeg: bytes


def gallery(host: str, name: str, albums: Mapping[str, Sequence[Photo]], note: str = "") -> Site:
    """Each album is a page, with `note` at its top."""
    app, titles = pages.application(pages.__name__, name, "#0e7490"), {pages.slug(title): title for title in albums}
    photos = {photo.file: photo for album in albums.values() for photo in album}

    @app.get("/")
    def index() -> str:
        return render_template_string(_PAGE, title="All pages", links=sorted(albums))

    @app.get("/<key>")
    def album(key: str) -> str:
        title = pages.found(titles.get(key))
        return render_template_string(_PAGE, title=title, text=note, photos=albums[title])

    @app.get("/files/<file>")
    def picture(file: str) -> Response:
        headers = {"Content-Disposition": "attachment"} if "download" in request.args else {}
        return Response(pages.found(photos.get(file)).jpeg, mimetype="image/jpeg", headers=headers)

    return Site(host, app)


def downloaded(album: str, photo: Photo) -> list[str]:
    """From the first page, and back to it."""
    link = f"'Download {photo.file}', role='link'"
    return [
        *follow(album, album),
        f"wait({link})",
        f"click({link})",
        "hotkey('alt', 'left')",
        "wait(window='All pages')",
    ]
