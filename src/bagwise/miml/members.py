"""A member of AutoMIML's blend: a scaling, a learner and a link to log-odds, in one dict of plain arrays."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bagwise.core.bags import Bags
from bagwise.core.blocks import MAIN_VIEW, stack_columns
from bagwise.core.errors import InputError
from bagwise.core.passes import lazily
from bagwise.metrics import average_precision
from bagwise.miml.learners import SEARCH_INSTANCES, Learner, Problem, fit_learner, leading, learner_scores
from bagwise.miml.scalings import Scaling, fit_relevance, scale
from bagwise.miml.stacking import LogLoss, apply_link, fit_link


class Candidate(NamedTuple):
    """What learns, from which description of the bags, and under which scaling.

    With `boxes` a region's place counts, and with `weighted` the columns count by their relevance.
    """

    method: str
    description: str
    scaling: str
    boxes: bool = False
    weighted: bool = False


def fit_member(
    bags: Bags, problem: Problem, job: tuple[Candidate, dict[str, Scaling], float | None]
) -> tuple[Learner, np.ndarray]:
    """Fit a candidate, given its scalings and perhaps its penalty; also return its held-out log-odds."""
    candidate, views, penalty = job
    dtype = "float32" if bags.n_instances > 2000 else "float64"  # precision is free on little data
    inputs: Learner = {"views": views, "dtype": dtype, "boxes": False, "relevance": None}
    if candidate.weighted:
        some = _scaled(leading(bags, SEARCH_INSTANCES), inputs)
        inputs["relevance"] = fit_relevance(some, problem.Y[: len(some)])
    inputs["boxes"] = candidate.boxes
    scaled = lazily(bags, partial(_scaled, member=inputs))
    learner, scores = fit_learner(scaled, problem, candidate.description, candidate.method, penalty)
    loss = LogLoss(problem.Y)
    link = fit_link(scores, problem, loss)
    logits = apply_link(scores, problem.rates, link)
    results = {"link": link, "loss": loss(logits), "precision": average_precision(problem.Y, logits)}
    return learner | inputs | results, logits


def blended_logits(members: list[Learner], bags: Bags, rates: np.ndarray) -> np.ndarray:
    """The weighted mean of the members' log-odds."""
    logits = np.zeros((len(bags), len(rates)))
    for member in members:
        scores = learner_scores(member, _scaled(bags, member))
        logits += member["weight"] * apply_link(scores, rates, member["link"])
    return logits


def _scaled(bags: Bags, member: Learner) -> Bags:
    """The views side by side, each with an equal share of a total variance of 1; then the boxes' centres."""
    views = member["views"]
    blocks = [scale(bags.blocks[view], scaling) / len(views) ** 0.5 for view, scaling in views.items()]
    if member["relevance"] is not None:
        blocks = [np.hstack(blocks) * member["relevance"]]
    if member["boxes"]:
        if bags.coords is None or not has_boxes(bags):
            raise InputError(
                "The model was fitted on regions with their boxes in coords, but these bags lack them."
            )
        # How high a region lies says more than on which side.
        blocks.append((bags.coords[:, :2] + bags.coords[:, 2:] - 1) * (0.25, 0.75))
    rows = stack_columns([block.astype(member["dtype"], copy=False) for block in blocks])
    return replace(bags, blocks={MAIN_VIEW: rows}, columns={})


def has_boxes(bags: Bags) -> bool:
    """Whether the instances are regions of pictures, as `ImageRegions` makes them."""
    coords = bags.coords
    return coords is not None and coords.shape[1:] == (4,) and bool(((coords >= 0) & (coords <= 1)).all())
