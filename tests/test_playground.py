import nbformat
import pytest

from helpers import PROJECT

pytestmark = pytest.mark.slow

SHARED = {
    "data": "Iris",
    "across": "flipper_length_mm",
    "up": "bill_length_mm",
    "seed": 5,
}
MOVES = {
    "kmeans_panel": SHARED
    | {"k": 5, "start": "k-means++", "scaling": False, "step": 3},
    "knn_panel": SHARED
    | {"k": 9, "scaling": False, "noise": 0.3, "tie_rule": "lowest label"},
}


@pytest.fixture(scope="module")
def playground():
    names = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(PROJECT / "notebooks")
        for cell in nbformat.read("playground.ipynb", 4).cells:
            if cell.cell_type == "code":
                exec(cell.source, names)
    return names


@pytest.mark.parametrize("name", MOVES)
def test_every_control_changes_the_picture_and_back(playground, name):
    panel = playground[name]
    assert set(panel.controls) == set(MOVES[name])
    first = bytes(panel.image.value)
    for key, value in MOVES[name].items():
        control = panel.controls[key]
        before, control.value = control.value, value
        assert panel.message.value == "" and bytes(panel.image.value) != first, key
        control.value = before
        assert bytes(panel.image.value) == first, key


@pytest.mark.parametrize("name", MOVES)
def test_every_data_set_draws(playground, name):
    panel = playground[name]
    for data in reversed(panel.controls["data"].options):
        panel.controls["data"].value = data
        assert bytes(panel.image.value).startswith(b"\x89PNG"), panel.message.value
