import hashlib
import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from boltons import fileutils

from ibplane._files import OutputFolder, RecordCache, Store, _store, write_file, write_files, writing

posix = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's pipes, links and devices")


def test_a_failed_write_names_the_file_and_keeps_the_old_one(tmp_path):
    write_file(tmp_path / "a.txt", "old")
    with pytest.raises(OSError, match=r"cannot write .*a\.txt \(No space"), writing(tmp_path / "a.txt"):
        raise OSError(28, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@posix
def test_no_file_is_replaced_until_all_are_written(tmp_path):
    write_file(tmp_path / "a.txt", "old")
    (tmp_path / "b.txt").symlink_to("/dev/full")
    with pytest.raises(OSError, match=r"b\.txt"):
        write_files(tmp_path, {"a.txt": "new", "b.txt": "new"})
    assert (tmp_path / "a.txt").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


@posix
def test_a_link_and_a_pipe_are_written_through(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    write_file(tmp_path / "link", "text")
    assert ((tmp_path / "link").is_symlink(), (tmp_path / "real").read_text()) == (True, "text")
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=write_file, args=(tmp_path / "pipe", "text"))
    writer.start()
    assert (tmp_path / "pipe").read_text() == "text"
    writer.join()
    assert (tmp_path / "pipe").is_fifo()


def test_two_writers_of_one_file_each_publish_their_own_whole(tmp_path):
    path = tmp_path / ("long" * 62)
    with writing(path) as slow:
        slow.write(b"slow, ")
        write_file(path, "quick")
        assert path.read_text() == "quick"
        slow.write(b"but whole")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["slow, but whole"]


@posix
def test_a_folder_ends_with_the_files_of_one_writer(tmp_path, monkeypatch):
    folder = OutputFolder(tmp_path, "compare")
    other = threading.Thread(target=folder.write, args=({"a": "second", "b": "second"},))
    rename = fileutils.atomic_rename

    def let_the_other_try(*names, **options):
        rename(*names, **options)
        if other.ident is None:
            other.start()
            other.join(0.3)

    monkeypatch.setattr(fileutils, "atomic_rename", let_the_other_try)
    folder.write({"a": "first", "b": "first"})
    other.join()
    assert [(tmp_path / name).read_text() for name in "ab"] == ["second", "second"]


def test_a_command_replaces_only_the_files_that_it_wrote(tmp_path):
    compare = OutputFolder(tmp_path, "compare")
    for content in "first", "second":
        compare.write({"own": content, "edited": content})
    OutputFolder(tmp_path, "search").write({"other": "theirs"})
    (tmp_path / "edited").write_text("notes")
    (tmp_path / "users").touch()
    for name, reason in ("other", "written by `search`"), ("edited", "edited"), ("users", "not ibplane's"):
        with pytest.raises(FileExistsError, match=reason):
            compare.write({"own": "third", name: "third"})
    assert (tmp_path / "own").read_text() == "second"
    assert compare.remove_others(keep=()) == [tmp_path / "own"]
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == ["edited", "other", "users"]


def test_a_stale_subfolder_goes_unless_another_run_or_the_user_has_used_it(tmp_path):
    names = ["kept", "stale", "reused", "shared"]
    for name in names:
        OutputFolder(tmp_path / name, "compare").write({"result": "old"})
    top = OutputFolder(tmp_path, "compare")
    top.write({"overview": "old"}, subfolders=names)
    OutputFolder(tmp_path / "reused", "compare").write({"result": "new"})
    (tmp_path / "shared" / "notes").touch()
    top.remove_others(keep=["overview", "kept"])
    left = sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("[!.]*"))
    assert left == ["kept", "kept/result", "overview", "reused", "reused/result", "shared", "shared/notes"]


@pytest.mark.parametrize("record", ["", "[1]", '{"a": 1}', '{"../outside": ["compare", "%s"]}'])
def test_a_damaged_record_vouches_for_no_file(tmp_path, record):
    write_files(tmp_path, {"outside": "", "out/a": ""})
    write_file(tmp_path / "out/.ibplane-files.json", record.replace("%s", hashlib.sha256().hexdigest()))
    assert OutputFolder(tmp_path / "out", "compare").remove_others(keep=()) == []
    with pytest.raises(FileExistsError):
        OutputFolder(tmp_path / "out", "compare").check(["a"])


def test_a_folder_whose_report_lists_its_files_is_still_the_commands_own(tmp_path):
    result = '{"command": "ibplane search vectors.npy"}'
    listing = (
        f'<meta name="ibplane-file" content="{hashlib.sha256(result.encode()).hexdigest()} result.json">'
    )
    write_files(tmp_path, {"result.json": result, "report.html": listing})
    with pytest.raises(FileExistsError, match="written by `search`"):
        OutputFolder(tmp_path, "compare").check(["report.html"])
    OutputFolder(tmp_path, "search").write({"result.json": "new", "report.html": "new"})
    assert (tmp_path / "result.json").read_text() == "new"


def test_the_store_serves_no_entry_with_a_changed_byte(tmp_path):
    (store := Store(tmp_path)).put("key", {"numbers": np.arange(3)})
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        assert store.get("key") is None


def test_the_store_serves_nothing_that_other_code_made(tmp_path, monkeypatch):
    Store(tmp_path).put("key", {"numbers": np.arange(3), "unit": "bits"})
    assert Store(tmp_path).get("key")["unit"] == "bits"
    monkeypatch.setattr(_store, "code_digest", lambda: "other code")
    assert Store(tmp_path).get("key") is None


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_cache_serves_only_sound_records_and_mends_itself(tmp_path, seed):
    rng, cache = np.random.default_rng(seed), RecordCache(path := tmp_path / "records")
    records = {rng.bytes(32): rng.bytes(300) for _ in range(40)}
    cache.put(records)
    whole = path.read_bytes()
    places = [
        *rng.integers(120, size=6),
        *rng.integers(4000, 4120, size=6),
        *rng.integers(len(whole), size=9),
    ]
    for damaged in b"", whole[:5000], *(whole[:at] + rng.bytes(8) + whole[at + 8 :] for at in places):
        path.write_bytes(damaged)
        assert cache.get(records).items() <= records.items()
        for _ in range(2):  # the first write may be the one that finds the damage
            cache.put(records)
        assert cache.get(records) == records


def test_a_cache_that_cannot_be_written_is_empty(tmp_path):
    (tmp_path / "file").touch()
    (cache := RecordCache(tmp_path / "file" / "records")).put({b"key": b"record"})
    assert cache.get([b"key"]) == {}


def test_the_digest_follows_the_source(tmp_path, monkeypatch):
    monkeypatch.setattr(_store, "_PACKAGE", tmp_path)
    digests = set()
    for source in "x = 1", "x = 2":
        (tmp_path / "module.py").write_text(source)
        digests.add(_store.code_digest.__wrapped__())
    assert len(digests) == 2


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], stderr=subprocess.PIPE, check=False, **options)


@posix
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_results_that_do_not_fit_on_stdout_are_an_error(tmp_path, unbuffered):
    code = (
        "import resource; from ibplane.cli._console import say;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)); say('x' * 5000)"
    )
    with (tmp_path / "out").open("wb") as out:
        done = python(code, stdout=out, env={**os.environ, "PYTHONUNBUFFERED": unbuffered})
    assert done.returncode
    assert b"cannot write to standard output" in done.stderr


def test_results_print_under_a_windows_code_page():
    code = "from ibplane.cli._console import say; say('\\u00e9 \\u2264')"
    done = python(code, stdout=subprocess.PIPE, env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    assert done.stdout.strip() == b"\xe9 \\u2264"


def test_a_kernel_runs_where_no_cache_can_be_written():
    from ibplane._kernels import kernel

    assert kernel(eval("lambda x: x + 1"))(1) == 2  # a function with no file has no folder to cache in
