import numpy as np
import pytest

from scripts import derive_fashion
from solutions import data
from tests.support.answers import ROOT

FILES = {
    "solutions/data/fashion.npz": derive_fashion.SHIPPED,
    "heldout/fashion.npz": derive_fashion.HELD_OUT,
}


@pytest.mark.parametrize(
    ("split", "sizes"),
    [("train", [3800, 200, 200, 3800]), ("reweight", [200] * 4), ("test", [500] * 4)],
)
def test_the_groups_have_their_stated_sizes_and_colours(split, sizes):
    X, y, g = data.tinted_fashion(split)
    assert np.bincount(2 * y + g).tolist() == sizes
    assert (X.shape, X.dtype) == ((sum(sizes), 3, 16, 16), np.float32)
    assert 0 <= X.min() < X.max() <= 1
    corner = X[:, :, 0, 0]
    np.testing.assert_allclose(corner[g == 0].mean(axis=0), [0.5, 0.1, 0.1], atol=0.005)
    np.testing.assert_allclose(corner[g == 1].mean(axis=0), [0.1, 0.5, 0.1], atol=0.005)
    np.testing.assert_allclose(corner[g == 1].std(axis=0), 0.025, rtol=0.15)
    np.testing.assert_array_equal(X, data.tinted_fashion(split).X)


def test_the_correlation_can_be_chosen():
    _, y, g = data.tinted_fashion("test", correlation=0.8)
    assert np.mean(y == g) == 0.8


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match=r"'reweight'.*not 'val'"):
        data.tinted_fashion("val")
    with pytest.raises(ValueError, match="correlation"):
        data.tinted_fashion(correlation=95)


def test_no_image_is_in_two_splits_or_both_shipped_and_held_out():
    images = []
    for file, splits in FILES.items():
        with np.load(ROOT / file) as stored:
            images += [image.tobytes() for split in splits for image in stored[f"{split}_images"]]
    assert len(set(images)) == len(images) == 14_000


@pytest.mark.slow
@pytest.mark.skipif(not derive_fashion.DEBIAN.is_dir(), reason="needs dataset-fashion-mnist")
@pytest.mark.parametrize("file", FILES)
def test_the_stored_images_are_what_the_script_derives(file):
    with np.load(ROOT / file) as stored:
        derived = derive_fashion.derive(derive_fashion.DEBIAN, FILES[file])
        np.testing.assert_equal(dict(stored), derived)
