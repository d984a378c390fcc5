"""Each bad input gets a message with its name and the cause, and costs the good file beside it nothing."""

import bz2
import gzip
import io
import lzma
import os
import random
import resource
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest

DUMP = (Path(__file__).resolve().parents[2] / "testdata" / "jvm" / "dumps" / "jdk25-jcmd.txt").read_bytes()
MIB = 1 << 20


def zstd(data):
    return subprocess.run(["zstd", "-q"], input=data, stdout=subprocess.PIPE, check=True).stdout


def as_tar(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def as_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def gc_log(pauses):
    noise = random.Random(1)
    return b"".join(
        b"[%d.000s][info][gc] GC(%d) Pause Young (Normal) 24M->4M(256M) %.3fms\n"
        % (n, n, noise.uniform(1, 99))
        for n in range(1, pauses + 1)
    )


class Folder:
    """A folder with one good dump, to which a test adds its bad file."""

    def __init__(self, tmprof, path, threads):
        self.tmprof, self.path, self.threads = tmprof, path, threads
        path.mkdir()
        (path / "good.txt").write_bytes(DUMP)

    def limit_memory(self):
        if not self.tmprof.sanitized:
            resource.setrlimit(resource.RLIMIT_AS, (2000 * MIB, 2000 * MIB))

    def report(self, content=None, name="bad", **options):
        """What the report says of the bad file, and its entries among the inputs."""
        if content is not None:
            (self.path / name).write_bytes(content)
        result = self.tmprof.report(self.path, "-j", self.threads, preexec_fn=self.limit_memory, **options)
        assert [i["deadlocks"] for i in result["inputs"] if i["path"] == "good.txt"] == [2]
        entries = [i for i in result["inputs"] if i["path"].startswith(name)]
        said = [w["message"] for w in result["warnings"] if w["path"].startswith(name)]
        return " | ".join(said + [i.get("note") or "" for i in entries]), entries


@pytest.fixture(params=[1, 64], ids=["j1", "j64"])
def folder(tmprof, tmp_path, request):
    return Folder(tmprof, tmp_path / "in", request.param)


PACKERS = {
    "gzip": gzip.compress,
    "zstd": zstd,
    "xz": lzma.compress,
    "bzip2": lambda data: bz2.compress(data, 1),
}


@pytest.mark.parametrize("compression", PACKERS)
def test_a_cut_stream_gives_what_came_before(folder, compression):
    packed = PACKERS[compression](gc_log(6000))
    said, [entry] = folder.report(packed[: len(packed) * 3 // 4])
    assert f"{compression} stream is cut short" in said
    assert 2000 < entry["pauses"] < 6000


@pytest.mark.parametrize("compression", PACKERS)
def test_a_corrupt_stream(folder, compression):
    packed = bytearray(PACKERS[compression](gc_log(3000)))
    packed[len(packed) // 2] ^= 0x55
    assert f"{compression} stream" in folder.report(bytes(packed))[0]


@pytest.mark.parametrize(
    "content",
    [gc_log(3)[:-9], b"a/B.run;a/B.work 7\na/B.run;a/B.rest 2\na/B.run;a/B.w"],
    ids=["gc", "collapsed"],
)
def test_a_cut_line(folder, content):
    assert "line 3" in folder.report(content)[0]


def test_a_wrong_checksum_after_an_archive(folder):
    packed = gzip.compress(as_tar({"gc.log": gc_log(10)}))
    said, [entry] = folder.report(packed[:-8] + bytes(4) + packed[-4:])
    assert "gzip stream" in said and entry["pauses"] == 10


@pytest.mark.parametrize("pack", [as_tar, as_zip])
def test_a_cut_archive_keeps_its_first_members(folder, pack):
    packed = pack({"tm-1/gc.log": gc_log(10), "tm-2/gc.log": gc_log(3000)})
    said, entries = folder.report(packed[: len(packed) // 2])
    assert "cut short or damaged" in said and entries[0]["pauses"] == 10


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "empty"),
        (random.Random(1).randbytes(50_000), "binary"),
        (b"7z\xbc\xaf\x27\x1c\0\4", "unpack it first"),
    ],
    ids=["empty", "binary", "7z"],
)
def test_a_file_of_nothing_known_is_skipped(folder, content, cause):
    said, [entry] = folder.report(content)
    assert cause in said and entry["kind"] == "skipped"


def test_symlink_loops(folder):
    (folder.path / "bad-self").symlink_to("bad-self")
    (folder.path / "bad-parent").symlink_to(".")
    said, _ = folder.report()
    assert "symbolic links" in said and "folder that was already read" in said


def test_a_fifo_in_a_folder_is_not_opened(folder):
    os.mkfifo(folder.path / "bad")
    assert "FIFO" in folder.report()[0]


def test_a_named_fifo_without_a_writer_does_not_hang(tmprof, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "pipe" in tmprof("report", "pipe", expect=1).stderr


def test_an_unreadable_file(folder):
    if os.geteuid() == 0:
        (folder.path / "bad").symlink_to("/proc/self/mem")  # root opens anything, but this fails to read
    else:
        (folder.path / "bad").touch(mode=0)
    assert "cannot be read" in folder.report()[0]


def test_a_full_disk(tmprof, tmp_path):
    (tmp_path / "good.txt").write_bytes(DUMP)

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    run = tmprof("report", "good.txt", "-o", "out", expect=1, preexec_fn=fill_disk)
    assert "out" in run.stderr and "too large" in run.stderr
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and path.name != "good.txt"]


@pytest.mark.parametrize(
    "content",
    [
        b'"deep" #9 prio=5 tid=0x1 nid=0x1 runnable\n' + b"\tat a.B.recurse(B.java:1)\n" * 100_000,
        b";".join(b"a/B.call%d" % n for n in range(100_000)) + b" 1\n",
    ],
    ids=["dump", "collapsed"],
)
def test_a_stack_of_100_000_frames(folder, content):
    said, [entry] = folder.report(content)
    assert "deeper than 8192 frames" in said and entry["kind"] != "skipped"


def test_a_gigabyte_on_one_line(folder):
    with open(folder.path / "bad", "wb") as file:
        file.write(gc_log(5) + b"x" * MIB)
        file.seek(1 << 30)  # a hole, which needs no disk
        file.write(b"\n[9.000s][info][gc] GC(9) Pause Full (System.gc()) 24M->4M(256M) 5.000ms\n")
    said, [entry] = folder.report()
    assert "line 6 is longer than 16 MiB" in said and entry["pauses"] == 6


@pytest.mark.parametrize("filler", [b"\0", b"x", b"x" * 999 + b"\n"], ids=["zeros", "one line", "lines"])
def test_a_decompression_bomb(folder, filler):
    hundred_gigabytes = zstd(zstd(filler * (10_000_000 // len(filler))) * 10_000)
    said, entries = folder.report(as_zip({"bomb": hundred_gigabytes, "gc.log": gc_log(10)}))
    assert "decompression bomb" in said and entries[-1]["pauses"] == 10


@pytest.mark.parametrize("filler", [b"[", b'" #1 '], ids=["brackets", "quotes"])
def test_a_long_line_of_openings_inside_a_pause(folder, filler):
    line = filler * (12 * MIB // len(filler))
    _, [entry] = folder.report(b"1.000: [GC pause (young)\n" + line + b"\n, 0.010 secs]\n")
    assert entry["pauses"] == 1


def test_archives_nested_without_end(folder):
    content = DUMP
    for depth in range(60):
        content = gzip.compress(content, 1) if depth % 2 else as_zip({"inner": content})
    assert "nested more than 16 deep" in folder.report(content)[0]


def test_counts_that_overflow(folder):
    lines = [b"a/B.run;a/B.work %d\n" % count for count in (7, 2**63, 2**64 - 1, 10**40, 3)]
    said, [entry] = folder.report(b"".join(lines))
    assert "line 2 is too large" in said and entry["samples"] == 10


def test_many_taskmanagers_need_little_memory(folder):
    for number in range(150):
        (folder.path / f"tm-{number}").mkdir()
        dump = DUMP.replace(b"(1/2)#", b"(%d/150)#" % (number + 1))
        (folder.path / f"tm-{number}" / "dump.txt").write_bytes(dump)
    assert [entry["dumps"] for entry in folder.report(name="tm-")[1]] == [1] * 150
