import re
import subprocess
from pathlib import Path

import pytest

from docs import generate
from tests.support import ENVIRONMENT, ROOT, python


@pytest.mark.parametrize("name", generate.PAGES)
def test_generated_pages_are_current(name):
    is_current = Path(generate.__file__).with_name(name).read_text() == generate.PAGES[name]()
    assert is_current, "run docs/generate.py"


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text())


def shell(lines, folder):
    return subprocess.run(
        ["bash", "-ec", lines], cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, check=True
    )


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/extending.md"])
def test_the_python_blocks_run(page):
    assert python("".join(blocks(page, "python")) + "print('done')", cwd=ROOT).endswith("done\n")


SETTINGS = {
    "docs/batch.md": "import mlirc; shutil.copytree(examples, 'kernels')",
    "docs/onnx.md": """from tests.onnx.graphs import model, node
x = np.ones(3, 'f')
open('model.onnx', 'wb').write(model([node('Relu', 'x')], {'x': x}).SerializeToString())""",
    "docs/sparse.md": """import mlirc
csr, x, a, b = scipy.sparse.eye_array(3).tocsr(), np.ones(3), np.ones((3, 2)), np.ones((2, 3))""",
}


@pytest.mark.parametrize("page", SETTINGS)
def test_the_first_python_block_runs_on_the_inputs_that_it_names(tmp_path, page):
    head = f"import shutil, sys, numpy as np, scipy.sparse\nsys.path.append({str(ROOT)!r})\n"
    program = f"{head}examples = {str(ROOT / 'examples')!r}\n{SETTINGS[page]}\n{blocks(page, 'python')[0]}print('done')"
    assert python(program, cwd=tmp_path).endswith("done\n")


@pytest.mark.native
def test_the_tutorial(tmp_path):
    program = "".join(blocks("docs/tutorial.md", "python"))
    (tmp_path / "lengths.py").write_text(program)
    (tmp_path / "total.mlir").write_text(python(program + "print(PROGRAM)"))
    assert "Convert(Convert(x)) >> Convert(x)" in shell(blocks("docs/tutorial.md", "sh")[0], tmp_path).stderr
    assert "double" in (tmp_path / "total.h").read_text()


@pytest.mark.native
def test_calling_from_c(tmp_path):
    for language, name in (("mlir", "add.mlir"), ("c", "main.c")):
        (tmp_path / name).write_text(blocks("docs/c-abi.md", language)[0])
    assert shell("".join(blocks("docs/c-abi.md", "sh")[:2]) + "./main", tmp_path).stdout == "6\n6\n"


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
        for target in re.findall(r"\]\(([^#:)]+)[#)]", prose):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
