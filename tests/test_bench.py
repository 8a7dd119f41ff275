"""The tools that read a benchmark run."""

import json

from bench import compare, report


def run_of(path, **medians):
    rows = [
        {"group": "mlp", "extra_info": {"contestant": name}, "stats": {"median": seconds}}
        for name, seconds in medians.items()
    ]
    path.write_text(json.dumps({"benchmarks": rows}))
    return str(path)


def test_only_a_slowdown_of_mlirc_fails(tmp_path, capsys):
    saved = run_of(tmp_path / "saved", mlirc=1.0, onnxruntime=1.0)
    assert compare.main([saved, run_of(tmp_path / "run", mlirc=1.1, onnxruntime=3.0)]) == 0
    assert compare.main([saved, run_of(tmp_path / "run", mlirc=1.5, onnxruntime=1.0)]) == 1
    assert "1.50 times as slow: mlp (mlirc)" in capsys.readouterr().out


def test_a_table_is_rewritten_and_the_rest_kept(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("<!-- models -->\n| old |\n\ntext\n<!-- opt -->\n| kept |\n")
    report.write(run_of(tmp_path / "run", mlirc=0.002, onnxruntime=0.003), page)
    table = "| model | ms a call | one thread |\n| --- | --- | --- |\n| mlp | 2 | 1.50 |\n"
    assert page.read_text() == f"<!-- models -->\n{table}\ntext\n<!-- opt -->\n| kept |\n"
