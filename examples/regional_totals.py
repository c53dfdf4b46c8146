"""Customers from regional totals: who buys, when only the number of buyers in each region is known."""

import numpy as np
import polars as pl

import bagwise
from bagwise.workflow import fit

rng = np.random.default_rng(0)
region = np.repeat(np.arange(50), 40)
age, plan = rng.normal(35 + region / 3, 12).round(), rng.choice(["basic", "plus"], 2000)
buys = rng.random(2000) < 1 / (1 + np.exp((age - 40) / 4 - (plan == "plus")))  # stays out of the files
pl.DataFrame({"region": region, "age": age, "plan": plan}).write_csv("customers.csv")
pl.DataFrame({"region": range(50), "buyers": np.bincount(region, buys).astype(int)}).write_csv("totals.csv")

# bagwise fit customers.csv --bag region --labels-from totals.csv --count buyers -o buyers.bagwise
# bagwise predict buyers.bagwise customers.csv -o regions.csv --instances likely-buyers.csv
data = bagwise.read("customers.csv", bag="region", labels_from="totals.csv", count="buyers")
chances = bagwise.predict_proba_instances(fit(data), data.bags)[:, 1]
right = np.mean((chances > 0.5) == buys)
print(f"{right:.0%} of the customers are classified correctly.")
assert right > 0.8
