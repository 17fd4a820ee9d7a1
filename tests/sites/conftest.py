from functools import cache

import pytest

from tests.samples import small_bundle

bundle_of = cache(small_bundle)


@pytest.fixture(scope="session")
def bundles():
    return bundle_of


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    bundle_of("sitenet").save(folder)
    return folder


@pytest.fixture
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
