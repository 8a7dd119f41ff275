"""Reads the JSON that pytest-benchmark writes."""

import json
from collections import defaultdict
from pathlib import Path


def read_run(path):
    """The median seconds of each contestant in each group, and the figures that are ratios already."""
    medians, ratios = defaultdict(dict), defaultdict(dict)
    for each in json.loads(Path(path).read_text())["benchmarks"]:
        facts = each["extra_info"]
        if "ratio" in facts:
            ratios[each["group"]][facts["peer"]] = facts["ratio"]
        else:
            medians[each["group"]][facts["contestant"]] = each["stats"]["median"]
    for group, seconds in medians.items():
        ratios[group] |= {name: other / seconds["mlirc"] for name, other in seconds.items() if "mlirc" in seconds}
    return medians, ratios
