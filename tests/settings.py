"""The menu and settings that the tests run on, whatever a student has made of them."""

MENU = [
    {"text": "Findings", "page": "index"},
    {"text": "K-Means", "page": "notebooks/kmeans"},
    {"text": "Choosing k", "page": "notebooks/choosing_k"},
    {"text": "Proof", "page": "notebooks/proof", "site-only": True},
    {"text": "KNN", "page": "notebooks/knn"},
    {"text": "Real data", "page": "notebooks/iris"},
    {"text": "Failures", "page": "notebooks/failures", "site-only": True},
    {"text": "Speed", "page": "notebooks/speed", "site-only": True},
    {"text": "Live", "page": "live"},
    {"text": "Practice", "page": "practice"},
]
SETTINGS = {
    "kmeans": {
        "DATA": "../data/penguins.csv",
        "COLUMNS": ["bill_length_mm", "flipper_length_mm"],
        "NOUN": "penguin",
        "SPECIES": "species",
        "K": 3,
        "SEED": 0,
        "READING": {},
        "MAX_ROWS": 2000,
    },
    "iris": {
        "DATA": "../data/iris.csv",
        "COLUMNS": [
            "sepal_length_cm",
            "sepal_width_cm",
            "petal_length_cm",
            "petal_width_cm",
        ],
        "TARGET": "species",
        "NOUN": "flower",
        "STANDARDISE": False,
        "READING": {},
    },
}
