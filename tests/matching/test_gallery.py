import pickle
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from retint import Matcher, Picture
from retint.matching import matcher


@pytest.fixture
def references(tmp_path, monkeypatch):
    """Nine, which is enough for a shortlist, named relative to the working folder."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "references").mkdir()
    rng = np.random.default_rng(0)
    for number in range(9):
        Image.fromarray(rng.integers(0, 256, (8, 48, 3), np.uint8)).save(f"references/{number}.png")
    return "references"


def test_a_worker_in_another_folder_finds_the_references(backbone, references, tmp_path, monkeypatch):
    here = Matcher(references)
    pickled = pickle.dumps(here)
    monkeypatch.chdir(tmp_path / references)
    assert np.array_equal(pickle.loads(pickled).references.embeddings, here.references.embeddings)


def test_each_page_of_a_file_is_described_by_its_own_content(backbone, references, monkeypatch):
    first, second = (Image.open(f"{references}/{number}.png") for number in (2, 5))
    first.save("pages.tif", save_all=True, append_images=[second])
    monkeypatch.setattr(matcher, "learn_match", lambda sources, *_: sources.embeddings[0])
    many, picture = Matcher(references), Picture.open("pages.tif")
    described = [many.learn([replace(picture, pages=(page,))]) for page in picture.pages]
    assert np.allclose(described, many.references.embeddings[[2, 5]], atol=1e-4)
