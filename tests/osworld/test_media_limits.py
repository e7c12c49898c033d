import pytest
from cases_documents import cell, table, word
from cases_media import FILM, SONG

from deskgym.core.errors import BadResult
from deskgym.grading import media
from deskgym.osworld.metrics.documents.text import compare_docx_tables, get_unique_train_ids


def test_a_playlist_is_not_followed(tmp_path, monkeypatch):
    FILM.write(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert len(list(media.frames(FILM.content(), 3))) == 3
    with pytest.raises(BadResult):
        list(media.frames(b"ffconcat version 1.0\nfile a.mp4\n", 3))


def test_a_long_sound_is_refused(monkeypatch):
    monkeypatch.setattr(media, "MAX_SOUND_SECONDS", 0.5)
    with pytest.raises(BadResult, match="longer"):
        media.sound(SONG.content(), 22050)


def test_a_cell_cannot_span_millions_of_columns(tmp_path):
    wide = word(table([cell("a", style='<w:gridSpan w:val="3000000"/>')])).write(tmp_path)
    with pytest.raises(BadResult, match="cells"):
        compare_docx_tables(wide, wide)


def test_train_ids_are_counted_once(tmp_path):
    assert get_unique_train_ids(word("1, a,x,y", "2,a,x,y", "3,b").write(tmp_path)) == ({"a"}, 1)
    assert get_unique_train_ids(None) == (set(), 0)
