"""Writes the tables and the chart of docs/performance.md from a run. A table that the run lacks stays as it is."""

import re
import sys
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

from bench.runs import read_run

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
MODELS = "mlp|lenet|elementwise|resnet18|mobilenetv2|resnet50|squeezenet|minilm"
OTHER_MODELS = "recurrent|audio|detector|grouped|decoder"
MS, SECONDS, MEAN = "ms", "seconds", "geometric mean"


def _model_columns(names):
    return [
        (f"({names})", "ms a call", MS),
        (f"({names})", "one thread", "onnxruntime"),
        (f"({names}) on two threads", "two threads each", "onnxruntime"),
        (f"compile ({names})", "seconds to compile", SECONDS),
    ]


# For each table: its first heading, then for its cells a pattern of groups, their column, and the peer or the unit.
# The first part that a pattern captures is the row, and the column may refer to the others.
TABLES = {
    "opt": ("module", [(r"(?=.*: (.*))(round trip|canonicalize, cse|to llvm): .*", r"\2", "mlir-opt")]),
    "passes": ("pass", [("pass (.*)", "ms", MS), ("pass (.*)", "ratio", "mlir-opt")]),
    "einsum": ("subscripts", [("einsum (.*)", "ms", MS), ("einsum (.*)", "ratio", "peer")]),
    "products": ("rows x depth x columns", [(r"matmul (?=f\d+ (\S+))(f\d+) \S+( dynamic|)", r"\2\3", "NumPy")]),
    "kernels": (
        "kernel",
        [
            (
                kernels := r"(five elementwise .*|softmax .*|matmul i8 .*|add 4 .*|matmul f32 (?:256|1024)x\d+x\d{3,})",
                "ms",
                MS,
            ),
            (kernels, "beside NumPy", "NumPy"),
            (kernels, "time on two threads", "mlirc on two threads"),
        ],
    ),
    "models": ("model", _model_columns(MODELS)),
    "other models": ("model", _model_columns(OTHER_MODELS)),
    "ops": ("op", [("op (.*)", "ms", MS), ("op (.*)", "ratio", "onnxruntime")]),
    "opening": ("model", [("open (.*)", "ms", MS), ("open (.*)", "ratio", "onnxruntime")]),
    "batch": (
        "kernels",
        [
            (batches := r"batch of 1000 (\w+) kernels", "seconds", SECONDS),
            (batches, "beside upstream by file", "upstream by file"),
            (batches, "beside upstream as one module", "upstream as one module"),
            (batches, "beside `-j1`", "mlirc -j1"),
            (batches, "time of a second run", "mlirc again"),
            (r"code of 140 (\w+) kernels", "speed of the code", "upstream"),
        ],
    ),
    "sparse": ("kernel", [(r"(.*) (uniform|banded|power-law) ([\d,]+)", r"\2, \3", "SciPy")]),
    "sparsifier": ("kernel", [(r"(?=\w+ (.*))(run|compile) (?:S|CSR).*", r"\2", "upstream")]),
    "sort": ("entries", [("sort_coo (.*)", f"beside {peer}", peer) for peer in ("lexsort", "upstream")]),
    "own dialect": ("job", [("own dialect: (.*)", "ms", MS), ("own dialect: (.*)", "beside xDSL", "xDSL")]),
}
CHARTED = {
    "opt": "mlirc opt / mlir-opt",
    "passes": "single passes / mlir-opt",
    "einsum": "einsum / NumPy, SciPy",
    "products": "matrix products / NumPy",
    "models": "models / onnxruntime",
    "other models": "other models / onnxruntime",
    "ops": "single ops / onnxruntime",
    "sparse": "sparse kernels / SciPy",
}


def cells_of(columns, medians, ratios):
    """By row and column: the figure, and whether it is a ratio."""
    cells = defaultdict(dict)
    for pattern, column, peer in columns:
        for group in ratios:
            if match := re.fullmatch(pattern, group):
                scale = {MS: 1e3, SECONDS: 1}.get(peer)
                figure = scale * medians[group].get("mlirc", 0) if scale else ratios[group].get(peer)
                cells[match[1]] |= {match.expand(column): (figure, not scale)} if figure else {}
    return {row: found for row, found in cells.items() if found}


def _spelled(figure, is_ratio):
    return f"{figure:.{2 if figure < 10 else 0}f}" if is_ratio else f"{float(f'{figure:.3g}'):g}"


def table(heading, cells):
    columns = list(dict.fromkeys(column for row in cells.values() for column in row))
    rows = [[name, *(_spelled(*row[each]) if each in row else "" for each in columns)] for name, row in cells.items()]
    if heading == "model" and len(rows) > 3:
        figures = [[row[each][0] for row in cells.values() if each in row and row[each][1]] for each in columns]
        rows.append([MEAN, *(_spelled(geometric_mean(each), True) if each else "" for each in figures)])
    return "".join(f"| {' | '.join(row)} |\n" for row in ([heading, *columns], ["---"] * (len(columns) + 1), *rows))


def chart(tables, path):
    import matplotlib

    matplotlib.use("svg")
    matplotlib.rcParams |= {"svg.hashsalt": "mlirc", "svg.fonttype": "none"}
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(figsize=(8, 4), layout="constrained")
    for place, name in enumerate(CHARTED):
        ratios = [ratio for row in tables[name].values() for ratio, is_ratio in row.values() if is_ratio]
        axes.scatter(
            ratios, [place] * len(ratios), c=["#1f6fb2" if each >= 1 else "#c8452c" for each in ratios], alpha=0.6
        )
    axes.axvline(1, color="grey", linewidth=1)
    axes.set(xscale="log", xlabel="mlirc's speed over the peer's; a dot for each case", ylim=(len(CHARTED) - 0.5, -0.5))
    axes.set_xticks(ticks := [0.2, 0.5, 1, 2, 5, 10, 20], map(str, ticks)), axes.minorticks_off()
    axes.set_yticks(range(len(CHARTED)), CHARTED.values())
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def write(run, page=PAGE):
    found, text = read_run(run), page.read_text()
    tables = {name: cells for name, (_, columns) in TABLES.items() if (cells := cells_of(columns, *found))}
    for name, cells in tables.items():
        before, marker, rest = text.partition(f"<!-- {name} -->\n")
        text = before + marker + table(TABLES[name][0], cells) + re.sub(r"\A(\|.*\n)*", "", rest) if marker else text
    page.write_text(text)
    if tables.keys() >= CHARTED.keys():
        chart(tables, page.with_suffix(".svg"))


if __name__ == "__main__":
    write(sys.argv[1])
