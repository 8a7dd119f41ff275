"""Fails if mlirc is slower in a run than in a saved one."""

import argparse
import sys

from bench.runs import read_run


def slowdowns(before, after):
    """For each of mlirc's timings that both runs have, the new over the old."""
    return {
        f"{group} ({name})": seconds / before[group][name]
        for group, contestants in after.items()
        for name, seconds in contestants.items()
        if name.startswith("mlirc") and name in before.get(group, ())
    }


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("saved"), parser.add_argument("run")
    parser.add_argument("--tolerance", type=float, default=0.25, help="the share by which a median may grow")
    options = parser.parse_args(arguments)
    found = slowdowns(read_run(options.saved)[0], read_run(options.run)[0])
    slower = {name: factor for name, factor in found.items() if factor > 1 + options.tolerance}
    for name, factor in sorted(slower.items(), key=lambda pair: -pair[1]):
        print(f"{factor:5.2f} times as slow: {name}")
    print(f"{len(slower)} of {len(found)} timings are slower by more than {options.tolerance:.0%}")
    return int(bool(slower) or not found)


if __name__ == "__main__":
    sys.exit(main())
