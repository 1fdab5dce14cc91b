"""Runs the cases that are named, or all of them, and prints what each cost. Start it with bench/run."""

import argparse

from cases import CASES, MB, Figure
from datasets import ROOT
from measure import Cost


def cost_line(cost: Cost) -> str:
    return f"  {cost.name:<34} {cost.wall:8.3f} s wall {cost.cpu:8.3f} s CPU {cost.memory / MB:7.0f} MB"


def figure_line(figure: Figure) -> str:
    return f"  => {figure.value:.2f} {figure.what}"


def main() -> None:
    by_name = {case.__name__.replace("_", "-"): case for case in CASES}
    listing = "\n".join(f"  {name:<13}{case.__doc__}" for name, case in by_name.items())
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description=f"Times dsvalidate beside other tools. Datasets are kept in {ROOT} ($BENCH_DATA).",
        epilog=f"cases:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help="default: all")
    names = parser.parse_args().cases or list(by_name)
    for name in set(names) - set(by_name):
        parser.error(f"no case is called {name}; there are {', '.join(by_name)}")
    for name in names:
        print(f"{name}: {by_name[name].__doc__}", flush=True)
        for result in by_name[name]():
            print(cost_line(result) if isinstance(result, Cost) else figure_line(result), flush=True)


if __name__ == "__main__":
    main()
