import errno

import pytest

from lowvq.errors import LowvqError, UsageError, atomic_output, check_output, extra, nearest


def test_nearest_suggests_or_lists():
    assert nearest("Bonded", ["bounded", "weighted"]) == "; did you mean 'bounded'?"
    assert nearest("x", ["on", "off"]) == "; choose from on, off"


def test_a_missing_extra_says_how_to_install_it():
    with pytest.raises(LowvqError, match=r'pip install "\.\[mic\]"'), extra("mic"):
        __import__("no_such_library")


@pytest.mark.parametrize(
    ("failure", "seen"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), LowvqError)]
)
def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path, failure, seen):
    (path := tmp_path / "model").write_text("old")
    with pytest.raises(seen), atomic_output(path) as temporary:
        temporary.write_text("half")
        raise failure
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_replacing_a_file_keeps_its_mode_and_the_links_to_it(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (link := tmp_path / "link").symlink_to(real)
    with atomic_output(link) as temporary:
        temporary.write_text("new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_outputs_are_checked_before_the_work(tmp_path):
    (data := tmp_path / "data.csv").touch()
    with pytest.raises(UsageError, match="also an input"):
        check_output(tmp_path / "." / "data.csv", [data])
    with pytest.raises(UsageError, match="is a folder"):
        check_output(tmp_path)
    with pytest.raises(LowvqError, match="cannot write"):
        check_output(data / "model")
