"""Colour quantisation and the digits, from the cells of pictures.ipynb."""

import numpy as np
import pytest
from cells import chapters_in, run_chapter
from numpy.random import default_rng
from PIL import Image
from sklearn.decomposition import PCA

import pictures

RED, WHITE = [200, 0, 0], [255, 255, 255]


def test_bits_count_whole_labels_and_the_palette():
    assert [pictures.bits(100, k) for k in (1, 2, 5, 16)] == [24, 148, 420, 784]


def test_a_picture_with_few_colours_is_repainted_exactly():
    pixels = np.array([RED, WHITE, RED, [1, 2, 3]], dtype=float)
    assert np.array_equal(pictures.repaint(pixels, pixels, 3, default_rng(0)), pixels)
    two = pictures.repaint(pixels, pixels, 2, default_rng(0))
    assert two.tolist() == [[134, 1, 1], WHITE, [134, 1, 1], [134, 1, 1]]


@pytest.mark.parametrize(
    ("mode", "colour", "name", "expected"),
    [
        ("RGBA", (9, 9, 9, 0), "clear.png", WHITE),
        ("I;16", 70 * 257, "deep.png", [70, 70, 70]),
        ("L", 70, "grey.png", [70, 70, 70]),
        ("P", tuple(RED), "palette.gif", RED),
        ("CMYK", (0, 0, 0, 0), "print.jpg", WHITE),
    ],
)
def test_pictures_as_people_save_them(tmp_path, mode, colour, name, expected):
    Image.new(mode, (1200, 600), colour).save(tmp_path / name)
    photo = pictures.read_picture(tmp_path / name)
    assert photo.shape == (200, 400, 3) and (photo == expected).all()


def test_a_phones_photograph_stands_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # the orientation: turn by a quarter
    Image.new("RGB", (40, 20)).save(tmp_path / "phone.jpg", exif=exif)
    assert pictures.read_picture(tmp_path / "phone.jpg").shape == (40, 20, 3)


def test_principal_components_are_scikit_learns():
    X = default_rng(0).normal(size=(40, 5)) * [1, 5, 2, 0, 3] + 7
    flat, shares = pictures.pca(X, 3)
    theirs = PCA(3).fit(X)
    assert np.allclose(abs(flat), abs(theirs.transform(X)))
    assert np.allclose(shares, theirs.explained_variance_ratio_)


@pytest.mark.slow
def test_the_chapter_on_a_logo_of_ones_own(tmp_path):
    logo = np.array([RED, WHITE, [0, 0, 90]], np.uint8)[
        np.arange(600).reshape(30, 20) % 3
    ]
    Image.fromarray(logo).save(tmp_path / "logo.png")
    folder = chapters_in(tmp_path, pictures={"PICTURE": "../logo.png", "SEED": 3})
    ran = run_chapter(folder, "pictures")
    assert list(ran.sizes) == [2, 3] and ran.errors[2] > 0 == ran.errors[3]
    assert "In 3 colours" in ran.text and "sky" not in ran.text
    assert "danielbuechele" not in ran.text and "Alpaydin" in ran.text
    assert ran.rand > 0.6 and len(ran.wrong) < 0.04 * len(ran.queries)
