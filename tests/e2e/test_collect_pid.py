"""`collect --pid` on a real JVM, and on a pretend one with tools that misbehave."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

SPINNER = """
public class Spinner {
  static volatile long turns;
  public static void main(String[] args) {
    new Thread(() -> { while (true) turns++; }, "spinner").start();
    System.out.println("ready");
  }
}
"""

# Looks like a JVM in /proc, and holds open the files that OPEN names.
PRETENCE = """
import mmap, os, sys
library = open("libjvm.so", "rb")
mapped = mmap.mmap(library.fileno(), 0, prot=mmap.PROT_READ)
files = [open(name) for name in os.environ["OPEN"].split("|") if name]
print("ready", flush=True)
sys.stdin.read()
"""

DUMP = "echo 'Full thread dump OpenJDK 64-Bit Server VM (17.0.9 mixed mode):'"


@pytest.fixture
def start(tmp_path):
    processes = []

    def run(command, **variables):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        processes.append(subprocess.Popen(command, cwd=tmp_path, env=os.environ | variables, **pipes))
        assert processes[-1].stdout.readline() == b"ready\n"
        return processes[-1]

    yield run
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def pretend_jvm(tmp_path, start):
    (tmp_path / "libjvm.so").write_bytes(b"x")
    # A copy, so that no real jcmd lies beside it.
    java = shutil.copy(Path(sys.executable).resolve(), tmp_path / "java")

    def run(*options, files=(), **variables):
        command = [java, "-c", PRETENCE, *options]
        return start(command, OPEN="|".join(files), PYTHONHOME=sys.base_prefix, **variables)

    return run


@pytest.fixture
def tools(tmp_path):
    """tools(jcmd="script") is an environment whose PATH holds just that. Calls are noted in `calls`."""

    def install(**scripts):
        (tmp_path / "tools").mkdir()
        for name, script in scripts.items():
            tool = tmp_path / "tools" / name
            tool.write_text(
                f'#!/bin/sh\nPATH={os.defpath}\necho "{name} $*$JAVA_TOOL_OPTIONS" >>calls\n{script}\n'
            )
            tool.chmod(0o755)
        return os.environ | {"PATH": str(tmp_path / "tools")}

    return install


def collect(tmprof, jvm, *arguments, **options):
    tmprof(
        "collect",
        "--pid",
        jvm.pid,
        "-o",
        "got",
        "--duration",
        "1s",
        "--interval",
        "50ms",
        *arguments,
        **options,
    )
    return manifest(tmprof)


def manifest(tmprof):
    content = json.loads((tmprof.folder / "got" / "manifest.json").read_text())
    return content | {
        "missing": "\n".join(content["missing"]),
        "files": {f["path"]: f for f in content["files"]},
    }


def calls(tmprof):
    log = tmprof.folder / "calls"
    return log.read_text().splitlines() if log.exists() else []


@pytest.mark.skipif(not shutil.which("jcmd"), reason="needs a JDK")
def test_a_real_jvm(tmprof, start):
    (tmprof.folder / "Spinner.java").write_text(SPINNER)
    java = Path(shutil.which("jcmd")).with_name("java")
    jvm = start(
        [java, "-Xmx64m", "Spinner.java"], JAVA_TOOL_OPTIONS="-Xlog:gc*:file=gc-%p-%t.log", TZ="IST-5:30"
    )
    got = collect(tmprof, jvm, "--timeout", "1m")
    assert got["utc_offset_minutes"] == 330 and jvm.poll() is None
    kinds = {entry["kind"] for entry in tmprof.report("got")["inputs"]}
    assert {"thread_dump", "gc_log", "top"} <= kinds
    rows = [line.split() for line in (tmprof.folder / f"got/pid-{jvm.pid}/top.txt").read_text().splitlines()]
    assert float([row for row in rows if row[-1:] == ["spinner"]][-1][2]) > 1


def test_a_process_that_is_no_jvm_is_left_alone(tmprof, start, tools):
    other = start([sys.executable, "-c", "print('ready', flush=True); input()"])
    environment = tools(jcmd=DUMP)
    assert "not a JVM" in tmprof("collect", "--pid", other.pid, "-o", "got", env=environment, expect=1).stderr
    assert calls(tmprof) == [] and not (tmprof.folder / "got").exists()


def test_logs_are_the_files_that_its_options_name_and_it_has_open(tmprof, pretend_jvm, tools):
    lines = "".join(f"line {i}\n" for i in range(200_000))
    (tmprof.folder / "my flink.log").write_text(
        "Starting TaskManager with ResourceID: container_07(node7:8041)\n" + lines
    )
    for name in ("gc-pid11.log.0.current", "gc-pid12.log.0.current", "state.sst"):
        (tmprof.folder / name).write_text(name)
    (tmprof.folder / "options").write_text("-Xmx1g\n-Xloggc:gc-%p.log\n")
    jvm = pretend_jvm(
        "@options", "-Dlog.file=my flink.log", files=["my flink.log", "gc-pid11.log.0.current", "state.sst"]
    )
    got = collect(tmprof, jvm, "--max-log-size", "16K", env=tools())
    assert set(got["files"]) == {
        f"container_07/{name}" for name in ("gc-pid11.log.0.current", "taskmanager.log", "top.txt")
    }
    log = (tmprof.folder / "got/container_07/taskmanager.log").read_text()
    assert log.startswith("Starting") and log.endswith(lines[-10_000:]) and len(log) <= 16 * 1024
    assert "neither jcmd nor jstack" in got["missing"] and "asprof" in got["missing"]


def test_jstack_and_asprof(tmprof, pretend_jvm, tools):
    jvm = pretend_jvm("-D", "taskmanager.resource-id=$(touch x);tm")
    environment = tools(jstack=DUMP, asprof="echo '[main tid=1];a 1'") | {
        "JAVA_TOOL_OPTIONS": "-Xloggc:gc.log"
    }
    got = collect(tmprof, jvm, env=environment)
    profiles = {f"asprof -d 1 -e {event} -t -o collapsed {jvm.pid}" for event in ("cpu", "wall")}
    assert set(calls(tmprof)) == {f"jstack {jvm.pid}"} | profiles
    assert [file["kind"] for file in got["files"].values() if "kind" in file] == ["cpu", "wall"]
    assert not (tmprof.folder / "x").exists()


def test_lock_owners_are_asked_for_only_once_a_thread_waits(tmprof, pretend_jvm, tools):
    jvm = pretend_jvm()
    waiter = "echo '- parking to wait for  <0x01> (a java.util.concurrent.locks.ReentrantLock$NonfairSync)'"
    collect(tmprof, jvm, "--duration", "2s", env=tools(jcmd=f"{DUMP}; {waiter}"))
    assert calls(tmprof)[:2] == [f"jcmd {jvm.pid} Thread.print", f"jcmd {jvm.pid} Thread.print -l"]


@pytest.mark.parametrize(
    "script, message",
    [
        ("echo 'Unable to open socket file' >&2; exit 1", "Unable to open socket"),
        ("exec sleep 600", "in time"),
    ],
)
def test_a_tool_that_fails(tmprof, pretend_jvm, tools, script, message):
    assert message in collect(tmprof, pretend_jvm(), "--timeout", "1s", env=tools(jcmd=script))["missing"]


def test_a_jvm_that_dies_keeps_its_log(tmprof, pretend_jvm, tools):
    (tmprof.folder / "tm.log").write_text("last words\n")
    jvm = pretend_jvm("-Dlog.file=tm.log", files=["tm.log"])
    got = collect(tmprof, jvm, "--duration", "1h", env=tools(jcmd=f"{DUMP}; kill -9 {jvm.pid}; rm -f tm.log"))
    assert "has exited" in got["missing"]
    assert (tmprof.folder / f"got/pid-{jvm.pid}/taskmanager.log").read_text() == "last words\n"


def test_ctrl_c_lets_the_profiler_detach(tmprof, pretend_jvm, tools):
    asprof = "trap 'echo main 1; exit 0' TERM; touch attached; while :; do sleep 1; done"
    command = [tmprof.path, "collect", "--pid", str(pretend_jvm().pid), "-o", "got", "--duration", "1h"]
    with subprocess.Popen(command, cwd=tmprof.folder, env=tools(jcmd=DUMP, asprof=asprof)) as run:
        try:
            while not (tmprof.folder / "attached").exists() and run.poll() is None:
                time.sleep(0.02)
            run.send_signal(signal.SIGINT)
            assert run.wait(timeout=60) == 0
        finally:
            run.kill()
    got = manifest(tmprof)
    assert "interrupted" in got["missing"] and any(path.endswith("cpu.collapsed") for path in got["files"])
