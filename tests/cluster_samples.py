"""Tables whose groups are known, and ways to read what `cluster` says of them."""

import html
import re

import numpy as np
import pandas as pd
from numpy.random import default_rng

import byhand
from byhand.study.report import cluster_report


def study(X, **settings):
    return byhand.cluster(pd.DataFrame(X).add_prefix("x"), **settings).study


def text_of(section):
    body = re.sub("<figure>.*?</figure>|<[^>]*>", "", section.body(player=False))
    return " ".join(html.unescape(body).split())


def findings(result):
    return text_of(cluster_report.findings(result))


def around(centres, sizes, noise=0):
    rng, centres = default_rng(0), np.pad(centres, ((0, 0), (0, noise)))
    labels = rng.permutation(np.repeat(np.arange(len(centres)), sizes))
    return centres[labels] + rng.normal(size=(len(labels), centres.shape[1])), labels


def lattice(side, step=9):
    return step * np.indices([side, side]).reshape(2, -1).T


def votes():
    """Two parties that mostly keep to their lines, with some votes missed."""
    rng = default_rng(0)
    party = rng.integers(0, 2, 150)
    ayes = (party[:, None] == np.arange(10) % 2) ^ (rng.random((150, 10)) < 0.1)
    frame = pd.DataFrame(np.where(ayes, "y", "n")).add_prefix("v")
    return frame.mask(rng.random(frame.shape) < 0.05).assign(Class=party)
