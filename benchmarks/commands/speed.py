"""Start-up, and each command beside a plain script."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from bagwise.datasets.witnesses import make_rare_witness_bags
from benchmarks.harness import print_table, timed

BAGWISE = [sys.executable, "-m", "bagwise"]
PLAIN = [sys.executable, Path(__file__).with_name("plain.py")]
COLUMNS = ["--bag", "bag", "--label", "label", "--split", "part"]
SIZES = {"small": (200, 10, 20), "large": (2000, 50, 100)}


def run(*command, repeats=1, **variables):
    """What the command printed, and its best wall time."""
    options = {"check": True, "capture_output": True, "text": True, "env": os.environ | variables}
    done, seconds = timed(lambda: subprocess.run(command, **options), repeats)
    return done.stdout, seconds


def write_table(path, n_bags, bag_size, n_features):
    data = make_rare_witness_bags(n_bags, bag_size, n_features, random_state=1)
    bag = data.bags.bag_index
    facts = {"bag": bag, "label": data.y[bag], "part": np.where(bag % 4, "train", "test")}
    features = pl.DataFrame(data.bags.X, [f"f{number}" for number in range(n_features)], orient="row")
    pl.DataFrame(facts).hstack(features).write_csv(path, float_precision=4)


def speed_startup():
    """Seconds for help, and for a first run that has to compile."""

    def rows(cache):
        yield "`python -c pass`", run(sys.executable, "-c", "pass", repeats=5)[1]
        yield "`bagwise --help`", run(*BAGWISE, "--help", repeats=5)[1]
        yield "`bagwise evaluate --help`", run(*BAGWISE, "evaluate", "--help", repeats=5)[1]
        for when in ("first run", "second run"):
            yield f"`bagwise demo`, {when}", run(*BAGWISE, "demo", NUMBA_CACHE_DIR=f"{cache}/demo")[1]
        write_table(table := Path(cache, "table.csv"), *SIZES["small"])
        command = [*BAGWISE, "evaluate", table, *COLUMNS]
        yield "`bagwise evaluate`, small table, first run", run(*command, NUMBA_CACHE_DIR=f"{cache}/auto")[1]

    with TemporaryDirectory() as cache:
        print_table(["command", "seconds"], rows(cache))


def speed_commands():
    """Seconds for each command on a CSV file, beside Polars with scikit-learn."""

    def rows(folder):
        table, model = Path(folder, "table.csv"), Path(folder, "model")
        for size, shape in SIZES.items():
            write_table(table, *shape)
            if size == "small":
                run(*BAGWISE, "evaluate", table, *COLUMNS, "--method", "auto,bagmisvm")  # compiles
            seconds = [run(*PLAIN, command, table, model)[1] for command in ("info", "fit", "predict")]
            accuracy, evaluating = run(*PLAIN, "evaluate", table)
            yield size, "plain script", *seconds, evaluating, float(accuracy)
            info = run(*BAGWISE, "info", table, *COLUMNS)[1]
            for method in ("bagmisvm", "auto"):
                flags = [*COLUMNS, "--method", method]
                fitting = run(*BAGWISE, "fit", table, *flags, "-o", model)[1]
                predicting = run(*BAGWISE, "predict", model, table)[1]
                printed, evaluating = run(*BAGWISE, "evaluate", table, *flags, "--json")
                accuracy = json.loads(printed)["results"][0]["scores"]["accuracy"]["value"]
                yield size, f"`--method {method}`", info, fitting, predicting, evaluating, accuracy

    with TemporaryDirectory() as folder:
        print_table(["input", "program", "info", "fit", "predict", "evaluate", "accuracy"], rows(folder))
