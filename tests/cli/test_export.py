from pathlib import Path


def test_export_lists_what_it_wrote_and_takes_the_options(cli, toy_file, tmp_path):
    done = cli("export", "-m", toy_file, "-o", tmp_path / "new/folder", "--name", "toy", "--threshold", "0.75")
    names = [Path(line).name for line in done.out.splitlines() if Path(line).is_file()]
    assert (done.status, names) == (0, ["toy.h", "toy.c", "main.c", "test.c", "vectors.h", "Makefile", "README.md"])
    assert "#define DECODER_THRESHOLD 750" in (tmp_path / "new/folder/toy.c").read_text()


def test_a_file_is_not_a_folder(cli, toy_file, tmp_path):
    (tmp_path / "taken").write_text("mine")
    done = cli("export", "-m", toy_file, "-o", tmp_path / "taken")
    assert (done.status, len(done.problems)) == (1, 1)
    assert (tmp_path / "taken").read_text() == "mine"
