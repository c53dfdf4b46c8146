"""What a competent user would write instead: Polars, bag statistics and extremely randomised trees.

Run as ``python plain.py info|fit|predict|evaluate DATA [MODEL]``.
"""

import sys

import polars as pl

FEATURES = pl.exclude("bag", "label", "part")


def per_bag(table):
    statistics = [getattr(FEATURES, name)().name.suffix(f"_{name}") for name in ("mean", "min", "max")]
    return table.group_by("bag", maintain_order=True).agg(pl.col("label", "part").first(), *statistics)


def fitted(bags):
    from sklearn.ensemble import ExtraTreesClassifier

    return ExtraTreesClassifier(500, n_jobs=-1, random_state=0).fit(bags.select(FEATURES), bags["label"])


def main(command, data, model=None):
    table = pl.read_csv(data)
    if command == "info":
        print(table.group_by("bag").len().describe(), table["label"].value_counts(), table.null_count())
        return

    import joblib

    bags = per_bag(table)
    if command == "fit":
        joblib.dump(fitted(bags), model)
    elif command == "predict":
        probability = joblib.load(model).predict_proba(bags.select(FEATURES))[:, 1]
        print(bags.select("bag", probability=probability).write_csv())
    else:
        train, test = bags.filter(part="train"), bags.filter(part="test")
        print(fitted(train).score(test.select(FEATURES), test["label"]))


if __name__ == "__main__":
    main(*sys.argv[1:])
