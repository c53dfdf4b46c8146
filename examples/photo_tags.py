"""Tags for a folder of photographs, and the region that shows each tag."""

from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

import bagwise
from bagwise.workflow import fit

rng = np.random.default_rng(0)
tags = pl.DataFrame({"file": [f"{number}.jpg" for number in range(60)]}).with_columns(
    sun=rng.integers(0, 2, 60), sea=rng.integers(0, 2, 60)
)
Path("photos").mkdir(exist_ok=True)
for file, sun, sea in tags.iter_rows():
    picture = Image.fromarray(rng.integers(90, 160, (48, 48, 3), dtype=np.uint8))
    picture.paste("orange", (32, 0, 32 + 16 * sun, 16))
    picture.paste("navy", (0, 32, 48 * sea, 48))
    picture.save(f"photos/{file}")
tags.write_csv("tags.csv")

# bagwise fit photos --labels-from tags.csv --label sun,sea -o photos.bagwise
data = bagwise.read("photos", labels_from="tags.csv", label="sun,sea")
known, new = data.subset(slice(45)), data.subset(slice(45, None))
model = fit(known)
assert (model.predict(new.bags) == new.y).mean() > 0.9

# bagwise predict photos.bagwise photos -o tagged.csv --instances regions.csv
sunny = new.bags[new.y[:, 0] == 1][:1]
print("Evidence for the sun in each region:")
print(bagwise.score_instances(model, sunny)[:, 0].reshape(3, 3).round(1))
