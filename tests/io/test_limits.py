import gzip
import os
import zipfile

import duckdb
import openpyxl
import pytest

from interplay.io.matches import read_matches
from tests.guards import refuses_under_cap


def test_a_million_names(tmp_path):
    path = tmp_path / "log.parquet"
    duckdb.execute(
        f"COPY (SELECT range AS winner, -range AS loser FROM range(1e6::INT)) TO '{path}'"
    )
    refuses_under_cap(lambda: read_matches(path), "more distinct names")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_too_many_names_whether_scanned_or_walked(read, encoding):
    text = "winner,loser\n" + "".join(f"w{n},l{n}\n" for n in range(10_010))
    refuses_under_cap(lambda: read(text.encode(encoding)), "more distinct names")


@pytest.mark.parametrize(
    ("name", "start"), [("g.pgn", "[Event"), ("g.xls", "x"), ("g.csv", ",A,B")]
)
def test_files_too_large_to_hold(tmp_path, name, start):
    (path := tmp_path / name).write_text(start + "\n" * 70_000)
    os.truncate(path, 3 << 30)
    refuses_under_cap(lambda: read_matches(path), "bytes .* past the limit")


def test_files_that_swell(read, tmp_path, monkeypatch):
    monkeypatch.setattr("interplay.io.files.ANY_EXPANSION_BYTES", 1 << 20)
    blank = b" " * (1 << 22)
    refuses_under_cap(lambda: read(gzip.compress(blank) * 1000, "log.csv.gz"), "unpacks")
    with zipfile.ZipFile(path := tmp_path / "log.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", blank)
    refuses_under_cap(lambda: read_matches(path), "unpacks")


@pytest.mark.parametrize("cells", [["A1", "XFD1048576"], ["XFD1048576"], ["A1", "NTP10001"]])
def test_a_far_cell_in_a_sheet(tmp_path, cells):
    book = openpyxl.Workbook()
    for cell in cells:
        book.active[cell] = "x"
    book.save(path := tmp_path / "far.xlsx")
    refuses_under_cap(lambda: read_matches(path), "stray cell")
