"""The man page and the completion come from --help, so a change in its layout must not lose an option."""

import re
import subprocess

from conftest import ROOT


def complete(tmprof, *words):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _tmprof "$1" "${COMP_WORDS[-1]}"; echo "${COMPREPLY[@]}" """
    command = ["bash", "-c", script, "bash", ROOT / "packaging" / "tmprof.bash", tmprof.path, *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()


def options_in_help(tmprof, command):
    return set(re.findall(r"(?m)^ {1,10}(?:-\w, ?)?(--[\w-]+)", tmprof(command, "--help").stdout))


def test_completion_offers_commands_and_their_options(tmprof):
    commands = complete(tmprof, "")
    assert {"report", "flame", "collect"} <= set(commands)
    assert complete(tmprof, "rep") == ["report"]
    assert complete(tmprof, "report", "dumps", "--fai") == ["--fail-on"]
    assert complete(tmprof, "report", "du") == []  # left to bash, which offers files
    for command in commands:
        assert set(complete(tmprof, command, "--")) == options_in_help(tmprof, command)


def test_the_man_page_has_an_entry_for_each_option(tmprof, tmp_path):
    script = tmp_path / "write.cmake"
    script.write_text(
        f"""cmake_policy(VERSION 3.25)
            include([[{ROOT}/packaging/ManPage.cmake]])
            tmprof_write_man_page([[{tmprof.path}]] [[{tmp_path}/tmprof.1]])"""
    )
    subprocess.run(["cmake", "-P", script], check=True)
    page = (tmp_path / "tmprof.1").read_text().replace("\\-", "-")
    sections = dict(section.split("\n", 1) for section in page.split("\n.SS ")[1:])
    assert list(sections) == complete(tmprof, "")
    for command, text in sections.items():
        entries = re.findall(r"(?m)^\.TP\n\.B (?:-\w, ?)?(--[\w-]+)", text)
        assert set(entries) == options_in_help(tmprof, command)
        assert f"\n  tmprof {command} " in text.split("\n.EX")[1]
