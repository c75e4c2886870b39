"""The columns that a study adds to its table's rows, and the CSV files of them."""

import numpy as np

from byhand.study.classification import TEST, Classification, Prediction
from byhand.study.clustering import Clustering
from byhand.tables.writing import Results, rows_csv

Study = Clustering | Classification | Prediction


def results(study: Study) -> Results:
    if isinstance(study, Clustering):
        scores = study.silhouettes
        scores = np.full(len(study.labels), np.nan) if scores is None else scores
        return {"cluster": study.labels + 1, "silhouette": scores.round(6)}
    votes = study.votes
    columns = {"prediction": study.classes[votes.winners]}
    if isinstance(study, Classification):
        columns["split"] = np.where(study.part == TEST, "test", "train")
    return columns | {"vote_share": votes.shares.round(4)}


def as_csv(study: Study) -> bytes:
    return rows_csv(study.data, results(study))
