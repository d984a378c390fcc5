#!/usr/bin/env python3
"""Plants faults in a real Flink cluster on loopback, runs `tmprof collect --report`, and checks each verdict.

Flink comes from FLINK_HOME (1.20 or later, with a JDK in JAVA_HOME or on PATH) or else from micromamba.
The program under test is $TMPROF, by default build/release/tmprof.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cluster import PATIENCE_SECONDS, TASKMANAGERS, Cluster, LabError, running_cluster
from faults import FAULTS, VICTIM, Fault
from toolchain import FLINK_RELEASES, Toolchain, Unavailable, find_toolchains

TMPROF = Path(
    os.environ.get("TMPROF", Path(__file__).resolve().parents[2] / "build/release/tmprof")
).resolve()
WARM_UP_SECONDS = 5


@contextmanager
def planted(cluster: Cluster, fault: Fault) -> Iterator[None]:
    jobs = [cluster.submit(pipeline, name) for name, pipeline in fault.pipelines().items()]
    time.sleep(WARM_UP_SECONDS)
    if fault.expiring_checkpoints:
        cluster.wait_until(
            "a checkpoint expires",
            lambda: cluster.call(f"/jobs/{jobs[0]}/checkpoints")["latest"]["failed"] is not None,
        )
    yield
    for job in jobs:
        cluster.cancel(job)


def report_folder(recording: Path) -> Path:
    return recording.with_name(recording.name + "-report")


def collect(cluster: Cluster, fault: Fault, sources: dict[Path, list[str]], seconds: int) -> None:
    """Records into each folder of `sources` at once, with the arguments given for it."""
    environment = os.environ | {"no_proxy": "127.0.0.1"}
    with ExitStack() as running:
        collectors = []
        for folder, source in sources.items():
            shutil.rmtree(folder, ignore_errors=True)
            command = [str(TMPROF), "collect", *source, "--duration", f"{seconds}s", "--timeout", "60s"]
            command += ["-o", str(folder), "--report", "--report-dir", str(report_folder(folder))]
            collector = subprocess.Popen(
                command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, env=environment
            )
            collectors.append(running.enter_context(collector))
            running.callback(collector.kill)
        if fault.kills_taskmanager:
            time.sleep(seconds / 4)
            cluster.kill(VICTIM)
        for collector in collectors:
            _, errors = collector.communicate(timeout=seconds + PATIENCE_SECONDS)
            if collector.returncode != 0:
                raise LabError(f"collect exited with status {collector.returncode}:\n{errors}")


def judge(fault: Fault, recording: Path, report: Path) -> bool:
    diagnosis = json.loads((report / "report.json").read_text())
    mistakes = fault.mistakes(diagnosis)
    verdict = diagnosis["verdict"]
    summary = ", ".join(
        str(verdict[key]) for key in ("status", "cause", "task", "confidence") if verdict[key]
    )
    print(f"{'WRONG' if mistakes else 'right'}  {recording.name:<22} {summary}", flush=True)
    for mistake in mistakes:
        print(f"       {mistake}", flush=True)
    return not mistakes


def run_live(toolchain: Toolchain, faults: list[Fault], recordings: Path, seconds: int) -> list[bool]:
    results = []
    with tempfile.TemporaryDirectory(prefix="tmprof-lab-") as home:
        try:
            with running_cluster(toolchain, Path(home)) as cluster:
                for fault in faults:
                    name = f"{fault.name}-{toolchain.version}"
                    sources = {recordings / name: ["--rest", cluster.url]}
                    if fault.by_pid_too:
                        sources[recordings / f"{name}-pid"] = [
                            "--pid",
                            str(cluster.processes[TASKMANAGERS[0]].pid),
                        ]
                    with planted(cluster, fault):
                        collect(cluster, fault, sources, seconds)
                    results += [judge(fault, folder, report_folder(folder)) for folder in sources]
        except (LabError, OSError, subprocess.SubprocessError) as error:
            shutil.copytree(Path(home, "log"), recordings / f"logs-{toolchain.version}", dirs_exist_ok=True)
            print(f"BROKEN Flink {toolchain.version}: {error}", flush=True)
            results.append(False)
    return results


def run_again(faults: list[Fault], recordings: Path) -> list[bool]:
    results = []
    with tempfile.TemporaryDirectory(prefix="tmprof-lab-") as report:
        for fault in faults:
            for manifest in sorted(recordings.glob(f"{fault.name}-[0-9]*/manifest.json")):
                command = [str(TMPROF), "report", str(manifest.parent), "-o", report]
                subprocess.run(command, check=True, capture_output=True)
                results.append(judge(fault, manifest.parent, Path(report)))
    return results


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--quick", action="store_true", help="two faults and a healthy job, on one Flink")
    parser.add_argument(
        "--fault", action="append", choices=[fault.name for fault in FAULTS], help="only these"
    )
    parser.add_argument("--flink", action="append", choices=list(FLINK_RELEASES), help="only these versions")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the recordings and reports in DIR")
    parser.add_argument(
        "--again", type=Path, metavar="DIR", help="check the recordings kept in DIR, with no cluster"
    )
    return parser.parse_args()


def conclude(results: list[bool]) -> int:
    print(f"{sum(results)} of {len(results)} right")
    return 0 if results and all(results) else 1


def main() -> int:
    arguments = parse_arguments()
    # Leaves through the `with` blocks, which end the JVMs.
    for ending in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    faults = [fault for fault in FAULTS if fault.quick or not arguments.quick]
    if arguments.fault:
        faults = [fault for fault in FAULTS if fault.name in arguments.fault]
    if arguments.again:
        return conclude(run_again(faults, arguments.again))

    try:
        toolchains = find_toolchains(
            arguments.flink or list(FLINK_RELEASES)[: 1 if arguments.quick else None]
        )
    except Unavailable as reason:
        in_ci = os.environ.get("CI", "").lower() in ("true", "1")
        print(f"SKIPPED the live tests: {reason}." + (" In CI that is a failure." if in_ci else ""))
        return int(in_ci)
    if not TMPROF.is_file():
        sys.exit(f"{TMPROF} is not built")

    recordings = arguments.keep or Path(tempfile.mkdtemp(prefix="tmprof-recordings-"))
    results = []
    for toolchain in toolchains:
        results += run_live(toolchain, faults, recordings, seconds=15 if arguments.quick else 20)
    if arguments.keep or not all(results):
        print(f"The recordings and reports are in {recordings}")
    else:
        shutil.rmtree(recordings)
    return conclude(results)


if __name__ == "__main__":
    sys.exit(main())
