"""The planted faults, and what a right report says about each."""

from dataclasses import dataclass, field
from typing import Any

PACKAGE = "net.tidewater.fleet"
VICTIM = "quay-b"


@dataclass(frozen=True)
class Fault:
    name: str
    # Fields of report.json's verdict. A set stands for any of its members.
    verdict: dict[str, object]
    findings: set[str] = field(default_factory=set)  # ids that must be there
    # If given, the exact (job, task) of the findings whose severity is `bottleneck`; None is any job.
    bottlenecks: list[tuple[str | None, str]] | None = None
    jobs: dict[str, str] = field(
        default_factory=dict
    )  # name to pipeline; by default, one named like the fault
    expiring_checkpoints: bool = False  # recording starts once one has expired
    kills_taskmanager: bool = False  # VICTIM, part-way through the recording
    by_pid_too: bool = False
    quick: bool = False

    def pipelines(self) -> dict[str, str]:
        return self.jobs or {"fleet-" + self.name: self.name}

    def mistakes(self, report: dict[str, Any]) -> list[str]:
        mistakes = []
        for key, wanted in self.verdict.items():
            got = report["verdict"][key]
            if not (got in wanted if isinstance(wanted, set) else got == wanted):
                mistakes.append(f"{key} is {got!r}, not {wanted!r}")
        findings = report["findings"]
        mistakes += [f"no finding {name}" for name in self.findings - {finding["id"] for finding in findings}]
        if self.bottlenecks is not None:
            by_job = any(job for job, _ in self.bottlenecks)
            found = [
                (f["job"] if by_job else None, f["task"]) for f in findings if f["severity"] == "bottleneck"
            ]
            if sorted(found, key=str) != sorted(self.bottlenecks, key=str):
                mistakes.append(f"the bottlenecks are {found}, not {self.bottlenecks}")
        return mistakes


def _held_by(cause: str, task: str, function: str, skewed: bool = False) -> dict[str, object]:
    return dict(status="bottleneck", cause=cause, task=task, function=f"{PACKAGE}.{function}", skewed=skewed)


_SLOW_LOOKUP = _held_by("sync_http", "Locate", "HarbourDirectory.nearestBerth")

# They run in this order on one cluster, so the one that kills a TaskManager is last.
FAULTS = [
    Fault("healthy", dict(status="healthy"), bottlenecks=[], quick=True),
    Fault("sync-http", _SLOW_LOOKUP, by_pid_too=True, quick=True),
    Fault("regex", _held_by("regex", "Screen", "CallSignCheck.isDistressCall"), quick=True),
    Fault(
        "capacity",
        dict(
            status="bottleneck",
            cause="capacity",
            task="tokenise -> validate -> encode -> pack -> seal -> Chart: Writer",
            skewed=False,
        ),
    ),
    Fault(
        "two-bottlenecks",
        dict(status="bottleneck", cause={"sync_http", "external_io"}),
        bottlenecks=[(None, "Locate"), (None, "Declare")],
    ),
    Fault("bursty-window", dict(status="healthy"), findings={"brief-backpressure"}),
    Fault(
        "slow-upload",
        dict(status="bottleneck", cause="checkpoint_async", task="Logbook -> Chart: Writer"),
        expiring_checkpoints=True,
    ),
    Fault(
        "alignment",
        dict(
            status="bottleneck",
            cause="checkpoint_alignment",
            task={"Match tides -> Chart: Writer", "Source: tides"},
        ),
        expiring_checkpoints=True,
    ),
    Fault(
        "few-splits",
        _held_by("external_io", "Source: manifests -> Declare", "CustomsLedger.declare", skewed=True),
        findings={"few-source-splits"},
    ),
    Fault("idle-input", {}, findings={"idle-input"}),
    Fault(
        "two-jobs",
        _SLOW_LOOKUP,
        bottlenecks=[("fleet-south", "Locate")],
        jobs={"fleet-north": "healthy", "fleet-south": "sync-http"},
    ),
    Fault(
        "killed",
        dict(status="bottleneck", cause="taskmanager_lost", taskmanagers=[VICTIM]),
        jobs={"fleet-killed": "healthy-wide"},
        kills_taskmanager=True,
    ),
]
