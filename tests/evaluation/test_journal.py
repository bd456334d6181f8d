import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import interplay as ip
from interplay.evaluation.journal import NOISY, Journal, intact_length

# Written by the releases that began each version. They must always open: never regenerate them.
EXACT_SAMPLE = Path(__file__).with_name("journal_2.csv")
SAMPLE = Path(__file__).with_name("journal_1.csv")
HEADER = SAMPLE.read_bytes().splitlines()[0]
RESULTS = [
    ("alice", "bob, jr.", 0.75),
    ('say "hi"', "alice", 0.0),
    ("two\nlines", "007", 1.0),
    ("=1+1", "Zoë", 0.5),
    ("007", "alice", 1e-05),
]
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")


def results(matches):
    return [
        (matches.names[a], matches.names[b], s) for a, b, s in zip(*matches.history, strict=True)
    ]


def resumed(path):
    journal = Journal(path)
    journal.close()
    return results(journal.earlier)


def write(path, records):
    journal = Journal(path)
    for record in records:
        journal.append(*record)
    journal.close()


def test_the_stored_sample_is_read_resumed_and_reproduced(tmp_path):
    assert results(ip.read_matches(SAMPLE, keep_order=True)) == RESULTS
    assert resumed(shutil.copy(SAMPLE, tmp_path)) == RESULTS
    write(tmp_path / "new.csv", RESULTS)
    assert (tmp_path / "new.csv").read_bytes() == SAMPLE.read_bytes().replace(HEADER, NOISY)


@pytest.mark.parametrize("noisy", [True, False])
def test_version_1_takes_either_kind_of_result_and_keeps_its_header(tmp_path, noisy):
    path = Path(shutil.copy(SAMPLE, tmp_path))
    with ip.Scheduler(["alice", "007", "x"], noisy=noisy, log=path) as scheduler:
        assert scheduler.spent == 5
        scheduler.tell("x", "007", 1)
    assert path.read_bytes() == SAMPLE.read_bytes() + b'"x","007",1.0,ok\n'


def test_exact_results_are_exact_to_every_reader(tmp_path, interplay):
    matches = ip.read_matches(EXACT_SAMPLE)
    assert (matches.has_counts, matches.score.tolist()) == (False, [0.625, 0.5])
    assert sorted(interplay("next", EXACT_SAMPLE)[1].strip().split("\t")) == ["bob, jr.", "cy"]
    path, options = tmp_path / "log.csv", {"noisy": False, "method": "uniform"}
    board = ip.evaluate(lambda a, b: a / (a + b), [1, 2, 4], log=path, **options)
    assert ip.rank(ip.read_matches(path)).rows() == board.rows()


def test_an_exact_journal_stays_exact_when_saved_another_way(tmp_path):
    text = "A;B;Score;Interplay_Journal_2_Exact\nx;y;0.75;ok\n"
    (path := tmp_path / "log.csv").write_text(text, "utf-16")
    assert not ip.read_matches(path).has_counts


@pytest.mark.parametrize("exact", [True, False])
def test_a_journal_of_the_other_kind_is_refused_once_it_has_a_result(tmp_path, exact):
    Journal(path := tmp_path / "log.csv", exact=not exact).close()
    journal = Journal(path, exact=exact)
    journal.append("x", "y", 0.5)
    journal.close()
    before = path.read_bytes()
    with pytest.raises(ip.InputError, match=f"noisy={not exact}"):
        Journal(path, exact=not exact)
    assert path.read_bytes() == before


@posix
def test_no_result_goes_to_a_file_that_an_editor_has_replaced(tmp_path):
    journal = Journal(path := tmp_path / "log.csv")
    Path(shutil.copy(path, tmp_path / "saved")).replace(path)
    with pytest.raises(ip.InputError, match=r'replaced.*"x","y",0\.5,ok'):
        journal.append("x", "y", 0.5)
    journal.close()


def test_a_journal_cut_at_any_byte_resumes_with_exactly_its_whole_records(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda file: None)  # for speed
    data, path = SAMPLE.read_bytes().replace(HEADER, NOISY), tmp_path / "log.csv"
    for length in range(len(data) + 1):
        path.write_bytes(data[:length])
        write(path, [("x", "y", 1.0)])
        assert resumed(path) == [*RESULTS[: data[:length].count(b",ok")], ("x", "y", 1.0)]


@pytest.mark.parametrize(
    "tail", [b'"a","b",0.', b'"a","b",0.75,o', b'"two\nli', b'"Zo\xc3', b"\0\0"]
)
def test_the_reader_sets_a_torn_line_aside_and_leaves_the_file(tmp_path, tail):
    (path := tmp_path / "log.txt").write_bytes(data := SAMPLE.read_bytes() + tail)
    matches = ip.read_matches(path, keep_order=True)
    assert results(matches) == RESULTS
    assert "unfinished" in matches.notes[-1]
    assert path.read_bytes() == data


def test_other_logs_keep_a_last_row_without_a_line_break(tmp_path):
    (path := tmp_path / "log.csv").write_text("a,b,score\nx,y,1\nx,y,0.5")
    assert ip.read_matches(path).total == 2


@given(st.lists(st.text('a",\n\r ok;é', min_size=1), min_size=2, max_size=2), st.data())
def test_no_name_makes_a_torn_record_look_whole(names, data):
    record = ",".join('"' + name.replace('"', '""') + '"' for name in names) + ",0.75,ok"
    torn = record.encode()[: data.draw(st.integers(0, len(record.encode()) - 1))]
    if b",ok\n" not in torn.replace(b"\r", b""):  # that is reported as a slip in editing
        assert intact_length(HEADER + b"\n" + torn) == len(HEADER) + 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,b,score\nx,y,1\n", "not a journal"),
        (b"a,b,score,interplay_journal_12\n", "not a journal"),
        (b"\x89PNG\r\n", "not a journal"),
        (HEADER + b"\nx,y,1,ok\nx,y,7,ok\nx,y,0.", "Line 3"),
        (HEADER + b"\nx,y,1\nx,y,0\n", "Line 2"),
        (HEADER + b'\n"x,y,1,ok\nx,y,1,ok\nx,y,1,ok\n', "Line 2"),
        (HEADER + b"\nZo\xeb,y,1,ok\n", "UTF-8"),
    ],
)
def test_another_layout_or_a_damaged_journal_is_refused_untouched(tmp_path, content, message):
    (path := tmp_path / "log.csv").write_bytes(content)
    with pytest.raises(ip.InputError, match=message):
        Journal(path)
    assert path.read_bytes() == content


def test_a_journal_saved_by_a_spreadsheet_resumes(tmp_path):
    (path := tmp_path / "log.csv").write_bytes(
        b"\xef\xbb\xbf" + HEADER + b"\r\nx,y,1,ok\r\n,,,\r\n"
    )
    write(path, [("y", "x", 0.5)])
    expected = [("x", "y", 1.0), ("y", "x", 0.5)]
    assert resumed(path) == results(ip.read_matches(path, keep_order=True)) == expected


@posix
def test_a_second_writer_is_refused_under_any_name(tmp_path):
    journal = Journal(tmp_path / "log.csv")
    (tmp_path / "link.csv").symlink_to("log.csv")
    with pytest.raises(ip.InputError, match="Another run"):
        Journal(tmp_path / "link.csv")
    journal.close()
    assert resumed(tmp_path / "link.csv") == []


def linger(started):
    started.set()
    time.sleep(60)


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_does_not_keep_the_lock(tmp_path):
    context, journal = multiprocessing.get_context("fork"), Journal(tmp_path / "log.csv")
    worker = context.Process(target=linger, args=[started := context.Event()])
    worker.start()
    try:
        assert started.wait(30)
        journal.close()
        assert resumed(tmp_path / "log.csv") == []
    finally:
        worker.kill()


FILL_THE_DISK = """
import resource, sys
from interplay.evaluation.journal import Journal
journal = Journal(sys.argv[1])
resource.setrlimit(resource.RLIMIT_FSIZE, (96, resource.RLIM_INFINITY))
try:
    while True:
        journal.append("x", "y", 0.75)
except Exception as error:
    print(error)
resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
journal.append("y", "x", 1.0)
"""


@posix
def test_a_full_disk_loses_only_the_record_that_did_not_fit(tmp_path):
    path = tmp_path / "log.csv"
    said = subprocess.check_output([sys.executable, "-c", FILL_THE_DISK, path], text=True)
    assert "Cannot write" in said
    assert said.endswith('"x","y",0.75,ok\n')
    assert resumed(path) == [("x", "y", 0.75)] * 3 + [("y", "x", 1.0)]


def test_exact_and_noisy_journals_joined_end_to_end_are_refused(tmp_path):
    joined = tmp_path / "joined.csv"
    halves = (f"a,b,score,interplay_journal_2_{kind}\nx,y,1,ok\n" for kind in ("exact", "noisy"))
    joined.write_text("".join(halves))
    with pytest.raises(ip.InputError, match="exact results to one of noisy"):
        ip.read_matches(joined)
