"""Colour quantisation and the digits, from the cells of pictures.ipynb."""

import numpy as np
import pytest
from cells import chapters_in, run_chapter
from numpy.random import default_rng
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

import pictures

RED, WHITE = [200, 0, 0], [255, 255, 255]


def test_bits_count_whole_labels_and_the_palette():
    assert [pictures.bits(100, k) for k in (1, 2, 5, 16)] == [24, 148, 420, 784]


def test_a_picture_with_few_colours_is_repainted_exactly():
    picture = np.array([[RED, WHITE], [RED, [1, 2, 3]]], dtype=np.uint8)
    three = pictures.learn_palette(picture, 3, default_rng(0))
    assert np.array_equal(pictures.repaint(picture, three), picture)
    two = pictures.learn_palette(picture, 2, default_rng(0))
    dark = [134, 1, 1]
    assert pictures.repaint(picture, two).tolist() == [[dark, WHITE], [dark, dark]]


def test_a_small_pictures_palette_repaints_every_pixel_of_the_large_one():
    large = default_rng(0).integers(0, 256, (90, 130, 3), dtype=np.uint8)
    small = pictures.shrink(large, 20)
    assert small.shape == (13, 19, 3)
    palette = pictures.learn_palette(small, 8, default_rng(0))
    nearest = cdist(large.reshape(-1, 3), palette, "sqeuclidean").argmin(axis=1)
    expected = palette[nearest].reshape(large.shape)
    assert np.array_equal(pictures.repaint(large, palette), expected)


def test_a_picture_that_cannot_be_read_names_the_fix(tmp_path):
    with pytest.raises(ValueError, match=r"no file 'mine\.png'.*beside this notebook"):
        pictures.read_picture("mine.png")
    Image.effect_noise((90, 90), 50).save(tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:2000])
    (tmp_path / "text.png").write_text("not a picture")
    for name in ["cut.png", "text.png"]:
        with pytest.raises(ValueError, match=f"'{name}' cannot be read.*PNG or JPEG"):
            pictures.read_picture(tmp_path / name)


def test_colours_may_be_one_number_or_several():
    assert pictures.check_colours(8) == [8]
    assert pictures.check_colours(range(2, 5)) == [2, 3, 4]


@pytest.mark.parametrize("colours", [[], 0, [4, 2.5], "8", None, 1000])
def test_impossible_colours_name_the_setting(colours):
    with pytest.raises(ValueError, match="Set COLOURS to whole numbers"):
        pictures.check_colours(colours)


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
    assert photo.shape == (600, 1200, 3) and (photo == expected).all()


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
    assert "In 3 colours" in ran.text
    assert "danielbuechele" not in ran.text and "Alpaydin" in ran.text
    assert ran.rand > 0.6 and len(ran.wrong) < 0.04 * len(ran.queries)


@pytest.mark.slow
def test_the_chapter_on_a_given_small_picture_and_one_number_of_colours(tmp_path):
    Image.new("RGB", (4, 4), tuple(RED)).save(tmp_path / "small.tiff")
    settings = {"SMALL_PICTURE": "../small.tiff", "COLOURS": 8}
    ran = run_chapter(chapters_in(tmp_path, pictures=settings), "pictures")
    assert ran.repainted[1].shape == ran.photo.shape == (427, 640, 3)
    assert (ran.repainted[1] == RED).all() and "In 1 colour," in ran.text
