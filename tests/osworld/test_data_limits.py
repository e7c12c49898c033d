import io
import sqlite3
import tarfile

import pytest

from deskgym.core.errors import BadResult
from deskgym.grading import archives, data


@pytest.mark.parametrize(
    ("name", "kind", "reason"),
    [("../x", tarfile.REGTYPE, "outside"), ("a/" * 40 + "x", tarfile.REGTYPE, "deep"), ("x", tarfile.SYMTYPE, "link")],
)
def test_a_tar_member_is_refused(name, kind, reason, tmp_path):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w:gz") as archive:
        (member := tarfile.TarInfo(name)).type = kind
        archive.addfile(member)
    with pytest.raises(BadResult, match=reason):
        archives.unpack(archives.tar_members(out.getvalue()), tmp_path / "out")
    assert not (tmp_path / "x").exists()


def test_yaml_aliases_count_at_their_full_size():
    text = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))
    with pytest.raises(BadResult, match="aliases"):
        data.yaml_value(text)


def test_an_endless_view_is_stopped(monkeypatch):
    monkeypatch.setattr(data, "MAX_SQL_STEPS", 100_000)
    database = sqlite3.connect(":memory:")
    database.execute("create view t as with recursive c(x) as (select 1 union all select x from c) select x from c")
    with pytest.raises(BadResult, match="steps"):
        data.first_row(database.serialize(), "select count(*) from t")
