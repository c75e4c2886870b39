"""The menu and settings that the tests run on, whatever a student has made of them."""

CORE = {"group": "The assignment"}
TRY = {"group": "Try it", "site-only": True}
FURTHER = {"group": "Going further", "site-only": True}
MENU = [
    {"text": "Findings", "page": "index", **CORE},
    {"text": "K-Means", "page": "notebooks/kmeans", **CORE},
    {"text": "Choosing k", "page": "notebooks/choosing_k", **CORE},
    {"text": "KNN", "page": "notebooks/knn", **CORE},
    {"text": "Real data", "page": "notebooks/iris", **CORE},
    {"text": "K-Means fails", "page": "notebooks/kmeans_failures", **FURTHER},
    {"text": "Gap", "page": "notebooks/gap", **FURTHER},
    {"text": "Proof", "page": "notebooks/proof", **FURTHER},
    {"text": "Peeking", "page": "notebooks/peeking", **FURTHER},
    {"text": "KNN fails", "page": "notebooks/failures", **FURTHER},
    {"text": "Pictures", "page": "notebooks/pictures", **FURTHER},
    {"text": "Variations", "page": "notebooks/variations", **FURTHER},
    {"text": "Speed", "page": "notebooks/speed", **FURTHER},
    {"text": "Live", "page": "live", **TRY},
    {"text": "Practice", "page": "practice", **TRY},
]
# For `built`, whose tests are about pages and files. nbval runs these at full size.
BRIEF = {
    "kmeans_failures": {"TRIALS": 200},
    "gap": {"REFERENCES": 5, "NOISE_TRIALS": 5},
    "proof": {"STARTS": 100},
    "peeking": {"REPEATS": 5},
    "failures": {"REPEATS": 2},
    "variations": {"REPEATS": 2},
}
SETTINGS = {
    "kmeans": {
        "DATA": "../data/penguins.csv",
        "COLUMNS": ["bill_length_mm", "flipper_length_mm"],
        "NOUN": "penguin",
        "SPECIES": "species",
        "STANDARDISE": True,
        "K": 3,
        "STARTS": 50,
        "SEED": 0,
        "READING": {},
        "MAX_ROWS": 2000,
    },
    "choosing_k": {"K_MAX": 10},
    "knn": {"POINTS": 100, "KS": range(1, 31)},
    "pictures": {"PICTURE": None, "SMALL_PICTURE": None, "COLOURS": [2, 4, 16, 64]},
    "variations": {
        "DATA": "../data/penguins.csv",
        "COLUMNS": ["bill_length_mm", "flipper_length_mm"],
        "TARGET": "body_mass_g",
        "READING": {},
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
        "TEST_DATA": None,
        "KS": range(1, 21),
        "SEED": 0,
        "READING": {},
    },
}
