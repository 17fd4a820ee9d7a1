"""The served model behind MLflow's own request handling. tests/pipeline runs the real server."""

import io
import json

import ase.io
import mlflow
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException
from mlflow.pyfunc.scoring_server import invocations

import sabatier
from sabatier.data import limits
from sabatier.tracking.signature import SIGNATURE
from tests import samples

pytestmark = pytest.mark.filterwarnings("ignore:.*An input example was not provided")


def text_of(atoms, format="extxyz"):
    stream = io.BytesIO() if format == "cif" else io.StringIO()
    ase.io.write(stream, atoms, format=format)
    return stream.getvalue().decode() if format == "cif" else stream.getvalue()


SLAB, CLUSTER = samples.slab(101), samples.cluster(102)
TEXTS = [text_of(SLAB), text_of(CLUSTER)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    samples.small_bundle("sitenet").save(folder / "bundle")
    mlflow.pyfunc.save_model(
        folder / "model",
        "sabatier.tracking.served",
        str(folder / "bundle"),
        signature=SIGNATURE,
        pip_requirements=[],
    )
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return sabatier.load(folder / "bundle")


@pytest.fixture(scope="module")
def ask(folder):
    served = mlflow.pyfunc.load_model(str(folder / "model"))

    def ask(body, kind="application/json"):
        sent = json.dumps(body) if isinstance(body, dict) else body
        try:
            reply = invocations(sent, kind, served, None)
        except MlflowException as error:
            return error.get_http_status_code(), json.loads(error.serialize_as_json())
        return reply.status, json.loads(reply.response)

    return ask


def energies(reply):
    return [row["energy_eV"] for row in reply["predictions"]]


@pytest.mark.parametrize(
    "arguments",
    [
        [{"dataframe_records": [{"structure": text} for text in TEXTS]}],
        [{"dataframe_split": {"columns": ["structure"], "data": [[text] for text in TEXTS]}}],
        [{"inputs": TEXTS}],
        [{"inputs": {"structure": TEXTS}}],
        [{"instances": [{"structure": text} for text in TEXTS]}],
        [{"inputs": ["".join(TEXTS)]}],
        [{"inputs": ["\ufeff" + text.replace("\n", "\r\n") for text in TEXTS]}],
        [pd.DataFrame({"structure": TEXTS}).to_csv(index=False), "text/csv"],
    ],
    ids=["records", "split", "list", "columns", "instances", "frames", "windows", "csv"],
)
def test_every_request_format_gives_the_numbers_of_predict(ask, model, arguments):
    status, reply = ask(*arguments)
    assert status == 200
    expected = model.predict([SLAB, CLUSTER])["energy_eV"]
    assert energies(reply) == pytest.approx(list(expected), abs=1e-5)


@pytest.mark.parametrize("format", ["vasp", "cif"])
def test_poscar_and_cif_text_are_told_apart(ask, model, format):
    periodic = SLAB.copy()
    periodic.pbc = True
    _, reply = ask({"dataframe_records": [{"id": "a", "structure": text_of(periodic, format)}]})
    assert energies(reply) == pytest.approx([model.predict(SLAB)["energy_eV"][0]], abs=1e-4)
    assert reply["predictions"][0]["id"] == "a"


def test_a_whole_particle_is_screened(ask, model):
    host = samples.cluster(103, length=4)[:-1]
    status, reply = ask({"inputs": [text_of(host)], "params": {"task": "screen"}})
    sites = model.screen(host, "H")
    assert status == 200 and len(sites) > 100
    assert [row["kind"] for row in reply["predictions"]] == list(sites["kind"])
    assert energies(reply) == pytest.approx(list(sites["energy_eV"]), abs=1e-5)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"inputs": [TEXTS[0].replace("Pt", "Hf")]}, "Hf"),
        ({"inputs": [text_of(samples.slab(height=6.0))]}, "bound"),
        ({"inputs": [TEXTS[0][:-200]]}, "row 0"),
        ({"inputs": ["hello"]}, "XYZ"),
        ({"dataframe_records": [{"structure": None}]}, "text"),
        ({"dataframe_records": [{"structure": TEXTS[0], "functionl": "PBE"}]}, "functionl"),
        ({"inputs": TEXTS, "params": {"functional": "RPBE"}}, "RPBE"),
        ({"inputs": TEXTS, "params": {"task": "relax"}}, "relax"),
        ({"dataframe_records": []}, "no structure"),
    ],
)
def test_a_bad_request_gets_a_400_with_its_cause(ask, body, cause):
    status, reply = ask(body)
    assert status == 400
    assert cause in reply["message"] and len(reply["message"]) < 400


def test_a_refusal_keeps_the_answers_for_the_sound_structures(ask):
    status, reply = ask({"inputs": [TEXTS[0].replace("Pt", "Hf"), TEXTS[1]]})
    assert status == 400
    assert energies(reply) == [None, *energies(ask({"inputs": [TEXTS[1]]})[1])]


def test_an_oversized_request_is_refused(ask, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXT_LENGTH", len(TEXTS[0]) + 1)
    status, reply = ask({"inputs": [TEXTS[0]] * 2})
    assert status == 400 and "limit" in reply["message"]
