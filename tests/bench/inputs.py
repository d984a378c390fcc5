"""Grows the benchmark's inputs from the recordings in testdata/. The bytes are the same on every run."""

import itertools
import lzma
import random
import re
import subprocess
import tarfile
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

TESTDATA = Path(__file__).resolve().parents[2] / "testdata"
MEGABYTE = 1_000_000

# 2025-03-01T12:00:05 | [12.345s] | +0000: 12.345: | elapsed=12.34s | GC(7) | cpu=12.50ms
CLOCKS = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)"
    r"|(?P<seconds>(?<=\[)\d+(?=\.\d+s\])|(?<=: )\d+(?=\.\d{3}: )|(?<=elapsed=)\d+)"
    r"|(?P<counter>(?<=GC\()\d+|(?<=cpu=)\d+)"
)


def taskmanager_files(recording: str) -> dict[str, str]:
    """The files of one of a recording's TaskManagers, by name."""
    files = {}
    with tarfile.open(TESTDATA / "incidents" / f"{recording}.tar.xz") as archive:
        for member in archive:
            content = archive.extractfile(member)
            if content and Path(member.name).parent == Path("tm-1"):
                files[Path(member.name).name] = content.read().decode()
    return dict(sorted(files.items()))


def replayed(text: str, period_s: int) -> Iterator[bytes]:
    """`text` again and again, each time with its clocks and counters further on."""
    for lap in itertools.count():

        def advance(match: re.Match[str]) -> str:
            if match["date"]:
                moment = datetime.fromisoformat(match[0]) + timedelta(seconds=lap * period_s)
                return moment.isoformat(match[0][10])
            return str(int(match[0]) + lap * (period_s if match["seconds"] else 1000))

        yield CLOCKS.sub(advance, text).encode()


def write(path: Path, megabytes: float, pieces: Iterator[bytes]) -> None:
    with path.open("wb") as file:
        while file.tell() < megabytes * MEGABYTE:
            file.write(next(pieces))


def stacks(classes: int) -> Iterator[bytes]:
    """Recorded stacks that end in the top frames of others, and then in one of `classes` made-up classes."""
    recorded = [
        line.rpartition(" ")[0].split(";")
        for archive in sorted((TESTDATA / "incidents").glob("*.tar.xz"))
        for name, text in taskmanager_files(archive.name.removesuffix(".tar.xz")).items()
        if name.endswith(".collapsed")
        for line in text.splitlines()
        if " tid=" in line
    ]
    chance = random.Random(1)
    while True:
        base, other = chance.choices(recorded, k=2)
        frames = base + other[max(1, len(other) - chance.randint(1, 4)) :]
        if classes:
            number = chance.randrange(classes)
            frames.append(f"com/example/module{number % 97}/Generated{number}.apply_[j]")
        yield f"{';'.join(frames)} {int(chance.paretovariate(1.1))}\n".encode()


def collapsed(path: Path, scale: float) -> None:
    write(path, 200 * scale, stacks(classes=0))


def collapsed_with_many_frames(path: Path, scale: float) -> None:
    write(path, 200 * scale, stacks(classes=int(1_000_000 * scale)))


def thread_dumps(path: Path, scale: float) -> None:
    dumps = [text for name, text in taskmanager_files("sync-http").items() if name.startswith("jstack")]
    write(path, 200 * scale, replayed("".join(dumps), period_s=20))


def packed_thread_dumps(path: Path, scale: float) -> None:
    plain = path.with_name(path.name + ".plain")
    thread_dumps(plain, scale)
    subprocess.run(["zstd", "-q", "-f", "--rm", plain, "-o", path], check=True)


def gc_log(recording: str, pause_start: str) -> Callable[[Path, float], None]:
    def make(path: Path, scale: float) -> None:
        text = taskmanager_files(recording)["gc.log"]
        first, *_, last = (match.start() for match in re.finditer(f"(?m)^.*{pause_start}", text))
        write(path, 50 * scale, itertools.chain([text[:first].encode()], replayed(text[first:last], 120)))

    return make


def flight_recording(path: Path, scale: float) -> None:
    """A JFR file is a series of chunks, each whole in itself."""
    chunk = lzma.decompress((TESTDATA / "recordings" / "jdk21.jfr.xz").read_bytes())
    write(path, 50 * scale, itertools.repeat(chunk))


def fleet(folder: Path, scale: float) -> None:
    """TaskManagers with six dumps, a GC log and two profiles each, and each with subtasks of its own."""
    size = max(2, round(250 * scale))
    files = taskmanager_files("regex")
    for number in range(1, size + 1):
        (folder / f"tm-{number}").mkdir(parents=True)
        for name, text in files.items():
            if name == "gc.log":
                text = re.sub(r"(?m)\d{3}(?=ms$)", f"{number % 1000:03}", text)
            elif name.endswith(".collapsed") or name.startswith("jstack"):
                text = re.sub(r"\(\d+/\d+\)#", f"({number}/{size})#", text)
                text += f"[main tid={number}];a/B.run 1\n" if name.endswith(".collapsed") else ""
            else:
                continue
            (folder / f"tm-{number}" / name).write_text(text)


def one_incident(folder: Path, _scale: float) -> None:
    with tarfile.open(TESTDATA / "incidents" / "checkpoint-restarts.tar.xz") as archive:
        archive.extractall(folder)
