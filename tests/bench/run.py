#!/usr/bin/env python3
"""Times tmprof against md5sum of the same bytes, and against the peers that are on PATH.

Prints a Markdown table, and exits 1 if a target is missed. docs/performance.md explains the columns.
"""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import inputs

ROOT = Path(__file__).resolve().parents[2]
FLAME = "flame {input} -o {scratch}/flame.svg"
REPORT = "report {input} -o {scratch}/report"
FLAME_PEERS = ("inferno-flamegraph {input}", "flamegraph.pl {input}")
GC_PEERS = ("gcviewer {input} {scratch}/summary.csv",)


@dataclass(frozen=True)
class Case:
    name: str
    make: Callable[[Path, float], None]
    command: str
    max_ratio: float | None = None
    max_mib: int | None = None  # at scale 1
    peers: tuple[str, ...] = ()
    yardstick: str = "md5sum {input}"
    max_seconds: float | None = None  # at scale 1
    unpacked: "Case | None" = None  # reading this is the yardstick if it takes longer


FOLDER_SUM = "find {input} -type f -exec cat {{}} + | md5sum"
JFR_PEERS = ("jfr summary {input}", "jfrconv {input} {scratch}/flame.html")
DIFF = "diff {input} {input} -o {scratch}/diff"
BATCH = "batch {input}/* -o $(mktemp -d -p {scratch})"
FLEET = Case("fleet", inputs.fleet, REPORT, 0.8, 200, yardstick=FOLDER_SUM)
CASES = (
    Case("flight.jfr", inputs.flight_recording, REPORT, 1.5, 150, JFR_PEERS),
    Case("one-chunk.jfr", inputs.one_chunk, REPORT, 1.5, 150, JFR_PEERS),
    Case("jobmanager.log", inputs.crash_loop, REPORT, 1.0, 100),
    Case("scrapes", inputs.scrapes, REPORT, 1.0, 100, yardstick=FOLDER_SUM),
    FLEET,
    Case("gc-legacy.log", inputs.gc_log("gc-pressure", r"\[GC pause"), REPORT, 0.6, 50, GC_PEERS),
    Case("gc-unified.log", inputs.gc_log("regex", "gc,start.*Pause Young"), REPORT, 0.5, 50, GC_PEERS),
    Case("big.collapsed", inputs.collapsed, FLAME, 0.5, 100, FLAME_PEERS),
    Case("many-frames.collapsed", inputs.collapsed_with_many_frames, FLAME, 1.0, peers=FLAME_PEERS),
    Case("threads.txt", inputs.thread_dumps, REPORT, 0.4, 100, ("stackcollapse-jstack.pl {input}",)),
    Case("night", inputs.night, REPORT, max_mib=300, yardstick=FOLDER_SUM),
    Case("distinct.collapsed", inputs.distinct_stacks, REPORT, max_mib=233, max_seconds=1.8),
    Case("distinct-diff.collapsed", inputs.distinct_stacks, DIFF, max_mib=366, max_seconds=4.9),
    Case("wide-job", inputs.wide_job, REPORT, max_mib=200, yardstick=FOLDER_SUM, max_seconds=2),
    Case("fleet.tar.gz", inputs.packed("gzip"), REPORT, 1.2, yardstick="gzip -dc {input}", unpacked=FLEET),
    Case("fleet.tar.zst", inputs.packed("zstd"), REPORT, 1.2, yardstick="zstd -dc {input}", unpacked=FLEET),
    Case("incident", inputs.one_incident, REPORT, yardstick=FOLDER_SUM, max_seconds=0.05),
    Case("incidents", inputs.many_incidents, BATCH, yardstick=FOLDER_SUM, max_seconds=15),
)


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    mib: float


def run_once(command: str, scratch: Path) -> Timing:
    # GNU time gives the command's own peak; a child of this process would inherit Python's.
    usage = scratch / "usage"
    start = time.perf_counter()
    subprocess.run(
        ["time", "-f", "%U %S %M", "-o", usage, "sh", "-c", command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        check=True,
    )
    seconds = time.perf_counter() - start
    user, system, kib = map(float, usage.read_text().split())
    return Timing(seconds, user + system, kib / 1024)


def measure(commands: list[str], runs: int, scratch: Path) -> list[Timing]:
    """Medians. The commands take turns, so that whatever else loads the machine falls on all alike."""
    rounds = [[run_once(command, scratch) for command in commands] for _ in range(runs)]
    return [
        Timing(
            statistics.median(t.seconds for t in timings),
            statistics.median(t.cpu_seconds for t in timings),
            max(t.mib for t in timings),
        )
        for timings in zip(*rounds)
    ]


def input_of(case: Case, folder: Path, scale: float) -> Path:
    path = folder / case.name
    if not path.exists():
        print(f"making {path}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as unfinished:
            case.make(Path(unfinished) / case.name, scale)
            (Path(unfinished) / case.name).rename(path)
    return path


def megabytes(path: Path) -> float:
    files = [path] if path.is_file() else [file for file in path.rglob("*") if file.is_file()]
    return sum(file.stat().st_size for file in files) / inputs.MEGABYTE


def bench(case: Case, path: Path, args: argparse.Namespace, scratch: Path) -> bool:
    """Prints the case's row, and returns whether it met its targets."""

    def filled(template: str, subject: Path = path) -> str:
        return template.format(input=shlex.quote(str(subject)), scratch=shlex.quote(str(scratch)))

    def own(threads: int, subject: Path = path) -> str:
        return f"{shlex.quote(str(args.tmprof))} {filled(case.command, subject)} -j {threads}"

    commands = [own(1), own(args.threads), filled(case.yardstick)]
    if case.unpacked:
        commands.append(own(args.threads, input_of(case.unpacked, path.parent, args.scale)))
    measure(commands[1:], 1, scratch)  # warms the page cache
    one, many, *yardsticks = measure(commands, args.runs, scratch)
    yardstick = max(yardsticks, key=lambda timing: timing.seconds)
    ratio = many.seconds / yardstick.seconds
    # Amdahl's law, solved for the share that more threads do not shorten.
    serial = (args.threads * many.seconds / one.seconds - 1) / (args.threads - 1)
    peers = []
    for peer in case.peers if args.peers else ():
        if shutil.which(peer.split()[0]):
            timing = run_once(filled(peer), scratch)
            peers.append(
                f"{peer.split()[0]}: {timing.seconds / yardstick.seconds:.1f}x, {timing.mib:.0f} MiB"
            )
    too_slow = case.max_ratio is not None and ratio > case.max_ratio
    too_slow |= case.max_seconds is not None and args.scale <= 1 and many.seconds > case.max_seconds
    too_large = case.max_mib is not None and args.scale <= 1 and many.mib > case.max_mib
    targets = {"x": case.max_ratio, " s": case.max_seconds, " MiB": case.max_mib}
    target = ", ".join(f"{most}{unit}" for unit, most in targets.items() if most)
    cells = [
        case.name,
        f"{megabytes(path):.0f}",
        f"{many.seconds * 1000:.0f}",
        f"{many.cpu_seconds * 1000:.0f}",
        f"{yardstick.seconds * 1000:.0f}",
        f"{ratio:.2f}x",
        f"{many.mib:.0f}",
        target + (" MISSED" if too_slow or too_large else ""),
        f"{min(1.0, max(0.0, serial)):.0%}",
        "; ".join(peers),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return not (too_slow or too_large)


def main() -> int:
    default_binary = os.environ.get("TMPROF", ROOT / "build" / "release" / "tmprof")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tmprof", type=Path, default=default_binary, help="the program to time")
    parser.add_argument("--inputs", type=Path, help="where inputs are kept (default: build/bench/SCALE)")
    parser.add_argument("--scale", type=float, default=1.0, help="size of the inputs; 1 needs 6 GB of disk")
    parser.add_argument("--only", action="append", choices=[case.name for case in CASES])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--threads", type=int, default=2, choices=range(2, 65), metavar="2..64")
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    args = parser.parse_args()
    for program in (str(args.tmprof), "time", "zstd"):
        if not shutil.which(program):
            parser.error(f"{program} is missing")
    folder = args.inputs or ROOT / "build" / "bench" / f"{args.scale:g}"
    cases = [case for case in CASES if not args.only or case.name in args.only]
    paths = [input_of(case, folder, args.scale) for case in cases]

    print("| Input | MB | ms | CPU ms | Yardstick ms | Ratio | MiB | Target | Serial | Peers |")
    print("|---|--:|--:|--:|--:|--:|--:|---|--:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        met = [bench(case, path, args, Path(scratch)) for case, path in zip(cases, paths)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
