"""Tags carried to a new source of text, which has none and uses some words of its own."""

import numpy as np
import polars as pl

import bagwise
from bagwise.workflow import fit

rng = np.random.default_rng(0)
TOPICS = {
    "oil": "crude barrel opec refinery",
    "grain": "wheat corn harvest tonnes",
    "money": "bank rate bond loan",
}


def stories(n_stories, house_style):
    tags = np.eye(3, dtype=int)[rng.integers(3, size=n_stories)] | (rng.random((n_stories, 3)) < 0.15)
    pools = [" ".join([house_style, *np.compress(row, list(TOPICS.values()))]).split() for row in tags]
    return pl.DataFrame(tags, list(TOPICS)).with_columns(
        body=pl.Series([" ".join(rng.choice(pool, 15)) for pool in pools])
    )


stories(200, "officials said monday washington reported sources").write_csv("wire.csv")
blog = stories(80, "folks guess today honestly said reported")
blog.select("body").write_csv("blog.csv")

# bagwise fit wire.csv --text body --label oil,grain,money --target blog.csv -o blog.bagwise
# bagwise predict blog.bagwise blog.csv -o tags.csv
source = bagwise.read("wire.csv", text="body", label="oil,grain,money")
target = bagwise.read("blog.csv", text="body")
tags = fit(source, target=target).predict(target.bags)
right = np.mean(tags == blog.drop("body").to_numpy())
print(f"{right:.0%} of the tags are right.")
assert right > 0.85
