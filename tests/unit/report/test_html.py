"""The links and the manifest of a page."""

import json
import re

from gameopt.report import Section, Table
from gameopt.report.html import write_page
from gameopt.report.manifest import Manifest


def test_only_files_in_the_output_directory_are_linked(tmp_path):
    for name in ("front.csv", "t.csv"):
        (tmp_path / name).write_text("")
    text = "See front.csv. Not gone.csv, other/front.csv, ../front.csv, front.csv.gz or <a href='x'>, but scores.csv."
    html = write_page(tmp_path, "", [Section("", "", [text, Table("", ["a"], [[1]], "scores")])]).read_text("utf-8")
    assert re.findall(r'<a [^>]*href="([^"]*)"', html) == ["front.csv", "scores.csv", "scores.csv"]
    assert "plotly" not in html
    (tmp_path / ".report.json").unlink()
    assert set(Manifest.read(tmp_path).files) == {"scores.csv"}


def test_rewriting_a_page_updates_the_manifest_and_deletes_stale_files(tmp_path):
    for name in ("old", "new"):
        write_page(tmp_path, "", [Section("", "", [Table("", ["a"], [[1]], name)])], f"{name}-hash")
    assert json.loads((tmp_path / ".report.json").read_text()) == {"files": ["new.csv"], "state": "new-hash"}
    assert [path.name for path in tmp_path.glob("*.csv")] == ["new.csv"]
