import pytest

from nextword.project.errors import NextwordError
from nextword.project.files import atomic, digest


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    def write_half():
        with atomic(tmp_path / "out") as scratch:
            scratch.write_text("ha")
            raise OSError(28, "No space left on device")

    (tmp_path / "out").write_text("old")
    with pytest.raises(NextwordError, match=r"could not write .*out: .*No space left"):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_digest_follows_names_and_contents_but_not_hidden_files(tmp_path):
    (tmp_path / "a").write_text("x")
    first = digest(tmp_path)
    (tmp_path / ".DS_Store").write_text("x")
    assert digest(tmp_path) == first
    (tmp_path / "a").rename(tmp_path / "b")
    renamed = digest(tmp_path)
    (tmp_path / "b").write_text("y")
    assert len({first, renamed, digest(tmp_path)}) == 3
