"""The ways to see what the compiler did."""

import os
import pty
import re
import shutil
import subprocess

import pytest

import mlirc
from tests.support import ENVIRONMENT, ROOT, command

PROGRAM = """func.func @f(%x: i32, %y: i32) -> i32 attributes {a = "</pre><script>document.write(6*7000)</script>"} {
  %zero = arith.constant 0 : i32
  %a = arith.addi %x, %zero : i32
  %b = arith.subi %a, %y : i32
  return %b : i32
}"""


def test_a_trace_names_each_rule_that_fired():
    trace = command("opt", "--canonicalize", "--trace-rewrites", stdin=PROGRAM).stderr
    assert re.fullmatch(r"<stdin>:3:8: 'arith.addi' rewritten by \S+rules.py:\d+: AddI\(x, 0\) >> x\n", trace)


def test_a_trace_says_why_a_chosen_rule_did_not_fire():
    trace = command("opt", "--canonicalize", "--trace-rewrites=SubI(x, x)", stdin=PROGRAM).stderr
    assert "<stdin>:4:8: 'arith.subi' not rewritten, as 'x' would stand for two different things" in trace


@pytest.mark.native
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_an_explanation_in_a_browser(tmp_path):
    text = PROGRAM.replace("return", "%t = tensor.empty() : tensor<4xf32>\n  return")
    assert command("compile", "-", "-o", "f.o", "--explain", "f.html", stdin=text, cwd=tmp_path).returncode == 0
    assert not re.search(r"\b(src|href)=|url\(", (tmp_path / "f.html").read_text())
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    page = subprocess.check_output(
        [*browser, f"--user-data-dir={tmp_path}", tmp_path / "f.html"], text=True, timeout=90
    )
    titles = re.findall("<b>(.*?)</b>", page)
    assert titles[0] == "input" and "canonicalize" in titles and titles[-2:] == ["lower-all-llvm", "assembly"]
    assert re.search("<del>.*arith.addi", page) and re.search("<ins>.*llvm.sub", page) and " ms<" in page
    assert "<script>" not in page and "42000" not in page


def test_an_explanation_shows_how_far_a_failed_compile_got(tmp_path):
    text = "func.func @f(%x: i9999) { return }"
    assert command("compile", "-", "-o", "f.o", "--explain", "f.html", stdin=text, cwd=tmp_path).returncode == 1
    assert "9999 bits" in (tmp_path / "f.html").read_text()


@pytest.mark.skipif(not shutil.which("dot"), reason="needs graphviz")
def test_graphviz_reads_the_graph():
    graph = command("opt", ROOT / "tests" / "dialects" / "cf.mlir", "--view-op-graph").stderr
    assert "cf.cond_br" in subprocess.check_output(["dot", "-Tsvg"], input=graph, text=True)


def test_a_module_shows_in_a_notebook():
    html = mlirc.parse(PROGRAM)._repr_html_()
    assert '<span class="op">arith.addi</span>' in html and "<script>" not in html


@pytest.mark.parametrize(("variables", "is_coloured"), [({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(variables, is_coloured):
    screen, terminal = pty.openpty()
    subprocess.run(["mlirc", "opt"], input=b"what", stderr=terminal, env=ENVIRONMENT | {"TERM": "xterm"} | variables)
    shown = os.read(screen, 4096)
    os.close(screen), os.close(terminal)
    assert b"error:" in shown and (b"\033[31m" in shown) == is_coloured
