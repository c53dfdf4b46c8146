"""Molecules from a CSV: a row per conformation, and a molecule is active if one of them fits the pocket."""

import numpy as np
import polars as pl

import bagwise
from bagwise.report import Report
from bagwise.workflow import evaluate, fit

rng = np.random.default_rng(0)
shapes = rng.normal(size=(120, 5, 4))
active = (shapes[..., 0] + shapes[..., 1] > 1.6).any(axis=1)
pl.DataFrame(shapes.reshape(-1, 4), ["length", "width", "twist", "charge"]).with_columns(
    molecule=np.repeat([f"M{number}" for number in range(120)], 5),
    active=np.repeat(np.where(active, "yes", "no"), 5),
).write_csv("molecules.csv")

# bagwise evaluate molecules.csv --bag molecule --label active --cv 3 --report molecules.html
data = bagwise.read("molecules.csv", bag="molecule", label="active")
report = Report(evaluate(data, cv=3))
report.save("molecules.html")
print(report)
assert report.to_dict()["verdict"]["outcome"] == "better"

# bagwise fit molecules.csv --bag molecule --label active -o molecules.bagwise
bagwise.save(fit(data), "molecules.bagwise")
# bagwise predict molecules.bagwise molecules.csv -o activity.csv --instances conformations.csv
evidence = bagwise.score_instances(bagwise.load("molecules.bagwise"), data.bags)
print("The conformation most likely to bind is row", evidence.argmax())
