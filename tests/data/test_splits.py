from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.gate_faults import changed
from sabatier.data.splits import SplitSettings, assign_parts, check_split, part_names
from sabatier.errors import SabatierError


@pytest.fixture(scope="module")
def slabs(clean):
    return clean.take(np.arange(60))


def counts(parts):
    return [int((parts == part).sum()) for part in ("train", "valid", "test")]


def test_random_is_eight_to_one_to_one_and_crystals_train(clean):
    parts = assign_parts(clean, SplitSettings())
    assert counts(parts[:60]) == [48, 6, 6]
    assert set(parts[60:]) == {"train"}
    assert (parts != assign_parts(clean, SplitSettings(seed=1))).any()


def test_neither_row_order_nor_labels_matter(slabs):
    order = np.random.default_rng(0).permutation(len(slabs))
    other = changed(slabs.take(order), e_ads=1.0)
    assert (
        assign_parts(other, SplitSettings()) == assign_parts(slabs, SplitSettings())[order]
    ).all()


@given(
    rows=st.lists(st.integers(0, 59), min_size=5, max_size=60),
    method=st.sampled_from(["random", "composition", "group", "size", "kfold"]),
    seed=st.integers(0, 99),
)
def test_duplicates_never_straddle(slabs, rows, method, seed):
    rows = np.array([*range(12), *rows, *rows])
    records = changed(slabs.take(rows), id=[f"row {k}" for k in range(len(rows))])
    parts = assign_parts(records, SplitSettings(method=method, seed=seed))
    assert pd.Series(parts).groupby(rows).nunique().max() == 1
    assert min(counts(parts)) > 0
    check_split(records, parts)


@pytest.mark.parametrize(("method", "column"), [("composition", "host"), ("group", "group")])
def test_compositions_and_groups_stay_whole(slabs, method, column):
    records = changed(slabs, group=(np.arange(60) // 4).astype(str))
    parts = pd.Series(assign_parts(records, SplitSettings(method=method)))
    assert parts.groupby(records.table[column]).nunique().max() == 1
    assert records.table[column].duplicated().any()


def test_size_tests_on_the_largest_hosts(slabs):
    parts = assign_parts(slabs, SplitSettings(method="size"))
    assert ((parts == "test") == (slabs.table["host_atoms"] == 36)).all()
    with pytest.raises(SabatierError, match="27 to 36"):
        assign_parts(slabs, SplitSettings(method="size", test_from=99))


def test_each_row_is_tested_in_one_fold(slabs):
    folds = [assign_parts(slabs, SplitSettings(method="kfold", fold=k)) for k in range(5)]
    assert ((np.array(folds) == "test").sum(axis=0) == 1).all()
    assert {tuple(counts(parts)) for parts in folds} == {(42, 6, 12)}


@pytest.mark.parametrize("method", ["random", "composition", "group", "size", "kfold"])
def test_a_test_only_set_stays_in_the_test_and_is_scored_apart(slabs, method):
    large = np.arange(60) >= 50
    records = changed(
        slabs, part=np.where(large, "test", ""), set=np.where(large, "large", "small")
    )
    parts = assign_parts(records, SplitSettings(method=method))
    names = part_names(records, parts)
    assert set(names[large]) == {"test_large"}
    assert set(names[~large]) == {"train", "valid", "test"}
    with pytest.raises(SabatierError, match="test-only"):
        check_split(records, np.full(60, "train"))


def test_given_files_are_followed_however_they_are_saved(slabs):
    ids, expected = slabs.table["id"], ["train"] * 40 + ["valid"] * 10 + ["test"] * 5
    rows = [f"{name};{part.title()}" for name, part in zip(ids, expected, strict=False)]
    Path("split.csv").write_text("\r\n".join(["My split", "", "ID;Part", *rows]), "utf-8-sig")
    lists = {part: Path(f"{part}.txt") for part in set(expected)}
    for part, path in lists.items():
        path.write_text("\n".join(ids[:55][np.array(expected) == part]))
    for files in ("split.csv", lists):
        parts = assign_parts(slabs, SplitSettings(method="files", files=files))
        assert list(parts) == expected + ["unused"] * 5


def test_a_given_split_that_leaks_is_refused(slabs):
    records = changed(slabs.take(np.array([0, 1, 2, 0])), id=list("abcd"))
    Path("split.csv").write_text("id,part\na,train\nb,train\nc,valid\nd,test\n")
    parts = assign_parts(records, SplitSettings(method="files", files="split.csv"))
    with pytest.raises(SabatierError, match=r"leakage.* a \(train\) and d \(test\)"):
        check_split(records, parts)


@pytest.mark.parametrize("values", [{"valid": 0.5, "test": 0.5}, {"fold": 5}, {"method": "files"}])
def test_impossible_settings_are_refused(values):
    with pytest.raises(SabatierError, match="split"):
        SplitSettings.parse(values, "split")
