"""Real JVMs' dumps and GC logs, plain and in every wrapping."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest

JVM = Path(__file__).resolve().parents[2] / "testdata" / "jvm"
DUMP = (JVM / "dumps" / "jdk25-jcmd.txt").read_bytes()
THREADS = DUMP.count(b" tid=0x")


def as_tar(data, name="tm-1/inner"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def as_zip(data, name="inner"):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return buffer.getvalue()


def as_zstd(data):
    return subprocess.run(["zstd", "-q"], input=data, stdout=subprocess.PIPE, check=True).stdout


def in_halves(pack):
    return lambda data: pack(data[:999]) + pack(data[999:])


WRAPPINGS = {
    "gzip": in_halves(gzip.compress),
    "bzip2": in_halves(bz2.compress),
    "xz": in_halves(lzma.compress),
    "zstd": in_halves(as_zstd),
    "nested": lambda data: as_zstd(as_tar(as_zip(gzip.compress(data)))),
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "double-spaced": lambda data: data.replace(b"\n", b"\r\r\n\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "colours": lambda data: re.sub(rb"(?m)^(.+)$", b"\x1b[1;31m\\1\x1b[0m", data),
    "web page": lambda data: data.replace(b"\t", "\u00a0 \u00a0 ".encode()),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "utf-16": lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda data: ("\ufeff" + data.decode()).encode("utf-16-be"),
    "latin-1": lambda data: data.replace(b"waiter", b"caf\xe9"),
    "prompt": lambda data: b"flink@tm-1:~$ jcmd 1 Thread.print -l\n" + data,
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_wrapped_dump_reads_as_the_plain_one(tmprof, tmp_path, wrapping):
    (tmp_path / "sample").write_bytes(WRAPPINGS[wrapping](DUMP))
    [found] = tmprof.report("sample")["inputs"]
    assert (found["dumps"], found["threads"], found["deadlocks"]) == (1, THREADS, 2)


def test_stdin_may_be_an_archive(tmprof):
    [found] = tmprof.report("-", input=gzip.compress(as_tar(DUMP)))["inputs"]
    assert (found["path"], found["threads"]) == ("stdin/tm-1/inner", THREADS)


@pytest.mark.parametrize("pack", [as_tar, as_zip])
def test_members_keep_their_names(tmprof, tmp_path, pack):
    (tmp_path / "sample").write_bytes(pack(DUMP, "节点-1/线程.txt"))
    assert tmprof.report("sample")["inputs"][0]["path"] == "sample/节点-1/线程.txt"


def test_a_folder_beside_its_own_archive_counts_once(tmprof, tmp_path, incident):
    shutil.copytree(incident("regex"), tmp_path / "in" / "dumps")
    alone = tmprof.report("in")
    shutil.make_archive(tmp_path / "in" / "dumps", "gztar", tmp_path / "in", "dumps")
    both = tmprof.report("in")
    assert both["verdict"] == alone["verdict"]
    for count in ("dumps", "pauses", "samples"):
        totals = [
            sum(i.get(count, 0) for i in result["inputs"] if i["kind"] != "rest") for result in (both, alone)
        ]
        assert totals[0] == totals[1] > 0


def test_an_earlier_report_is_not_evidence(tmprof, tmp_path, incident):
    tmprof("report", incident("regex"), "-o", "in/earlier")
    (tmp_path / "in" / "dump.txt").write_bytes(DUMP)
    inputs = tmprof.report("in")["inputs"]
    assert [i["path"] for i in inputs if i["kind"] != "skipped"] == ["dump.txt"]


def test_the_report_is_the_same_at_any_number_of_threads(tmprof, tmp_path, incident):
    shutil.copytree(incident("hot-key") / "tm-1", tmp_path / "in" / "tm-1")
    shutil.make_archive(tmp_path / "in" / "more", "zip", incident("hot-key"), "tm-2")
    wall = tmp_path / "in" / "tm-1" / "wall.collapsed"
    wall.write_bytes(wall.read_bytes() * 8)
    outputs = []
    for threads in (1, 2, 7):
        tmprof("report", "in", "-o", "out", "-j", threads)
        outputs.append({p: p.read_bytes() for p in (tmp_path / "out").rglob("*") if p.is_file()})
    assert outputs[0] == outputs[1] == outputs[2]


@pytest.mark.parametrize("log", sorted((JVM / "gc").glob("*.log")), ids=lambda path: path.stem)
def test_pauses_match_a_count_by_pattern(tmprof, log):
    text = log.read_text()
    [found] = tmprof.report(log)["inputs"]
    if log.name.startswith("jdk8"):
        # A scavenge inside a remark has a heading of its own.
        nested = len(re.findall(r"YG occupancy[^\n]*\[GC \(CMS Final", text))
        assert (
            found["pauses"]
            == len(re.findall(r"\[(?:Full GC|GC \(|GC pause|GC remark|GC cleanup|GC--)", text)) - nested
        )
        assert found["full_gcs"] == len(re.findall(r"(?:\[Full GC|\[CMS(?!-)).*", text))
    else:
        durations = [float(ms) for ms in re.findall(r"GC\(\d+\) (?:\w: )?Pause .* ([\d.]+)ms$", text, re.M)]
        assert found["pauses"] == len(durations) > 0
        assert found["pause_total_ms"] == pytest.approx(sum(durations), abs=0.01)
        assert found["full_gcs"] == len(re.findall(r"Pause Full .*ms$", text, re.M))
