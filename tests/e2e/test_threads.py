"""The benchmark's inputs, large enough to be shared among threads. `./dev sanitize` runs this under TSan."""

import inputs
import pytest

GROWN = {
    "flight.jfr": inputs.flight_recording,
    "one-chunk.jfr": inputs.one_chunk,
    "jobmanager.log": inputs.crash_loop,
    "scrapes": inputs.scrapes,
    "fleet": inputs.fleet,
    "fleet.tar.gz": inputs.packed("gzip"),
    "gc.log": inputs.gc_log("regex", "gc,start.*Pause Young"),
    "big.collapsed": inputs.collapsed_with_many_frames,
    "distinct.collapsed": inputs.distinct_stacks,
    "threads.txt": inputs.thread_dumps,
    "wide-job": inputs.wide_job,
}


@pytest.mark.parametrize("name", GROWN)
def test_a_large_input_gives_the_same_report_at_any_number_of_threads(tmprof, tmp_path, name):
    GROWN[name](tmp_path / name, 0.015)
    outputs = []
    for threads in (1, 4):
        tmprof("report", name, "-o", "out", "-j", threads)
        outputs.append({path: path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file()})
    assert tmp_path / "out" / "report.json" in outputs[0]
    assert outputs[0] == outputs[1]
