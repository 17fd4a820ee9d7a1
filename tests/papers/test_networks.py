"""The papers' networks against their literal forms."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.neighbors import KNeighborsRegressor
from torch import nn
from torch.nn.functional import relu, softplus
from torch_geometric.nn import SAGEConv, TAGConv

import sabatier
from sabatier.chemistry.elements import ELEMENTS, binned_properties, element_property
from sabatier.chemistry.structures import Structures
from sabatier.data.records import Records
from sabatier.errors import SabatierError
from sabatier.graphs.lei_descriptor import LEI_DESCRIPTOR
from sabatier.graphs.rule import build_graphs
from sabatier.models.geometric import triplets
from sabatier.models.lei_features import COLUMNS, lei_table, mean_energies
from sabatier.models.network import as_tensors
from sabatier.models.table import network_class
from sabatier.screening.model import Model
from sabatier.training.settings import resolve_settings
from sabatier.training.train import train
from tests import samples
from tests.papers.hosts import rutile, sheet

FRAMES = [samples.slab(2, "bridge", "CO"), samples.slab(3, size=(1, 1, 4)), rutile()]


def untrained(name, frames=FRAMES, **model):
    settings = resolve_settings({"model": {"name": name, **model}})
    torch.manual_seed(0)
    network = settings.network_class(settings.model)
    return network, build_graphs(Structures.from_atoms(frames), network.graph_rule, settings.graph)


def run(network, graphs):
    return network(as_tensors(network.collate(graphs), torch.device("cpu")))


def literal_game_net(network, graph):
    """PyG's own layers under our weights, and attention over each atom's key and value."""
    width, call = network.feature_width, torch.func.functional_call
    ends = torch.tensor(np.stack([graph.edges["neighbour"], graph.edges["centre"]]))
    features = np.column_stack(
        [np.eye(ELEMENTS)[graph.nodes["number"]], graph.nodes["host_feature"]]
    )
    atoms = relu(
        torch.tensor(features).float()
        @ torch.vstack([network.element.weight, network.host_feature])
    )
    for layer in network.sage:
        weights = dict(zip(["lin_r.weight", "lin_l.weight"], layer.weight.chunk(2, 1), strict=True))
        atoms = relu(call(SAGEConv(width, width, bias=False), weights, (atoms, ends)))
    hops = {f"lins.{k}.weight": weight for k, weight in enumerate(network.tag.weight.chunk(4, 1))}
    atoms = network.dense(call(TAGConv(width, width, K=3, bias=False), hops, (atoms, ends)))
    query = network.query(network.seed)
    attention = torch.softmax(network.key(atoms) @ query / width**0.5, dim=0)
    if network.settings.pooling == "sum":
        attention = torch.ones(len(atoms))
    pooled = query + attention @ network.value(atoms)
    energy, spread = network.head(pooled + relu(network.mix(pooled)))
    return torch.stack([energy, softplus(spread) + 1e-3])


@pytest.mark.parametrize("pooling", ["attention", "sum"])
def test_game_net_equals_its_literal_form_in_value_and_gradient(pooling):
    network, graphs = untrained("game-net-ox", width=12, pooling=pooling)
    for parameter in network.parameters():
        nn.init.normal_(parameter, std=0.3)
    output = run(network, graphs)
    found = torch.vstack([output.energy, output.sigma]).T
    expected = torch.stack(
        [literal_game_net(network, graphs.take(np.array([k]))) for k in range(3)]
    )
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-4)
    ours, theirs = (
        torch.autograd.grad(values.sum(), list(network.parameters()), materialize_grads=True)
        for values in (found, expected)
    )
    torch.testing.assert_close(ours, theirs, rtol=1e-2, atol=1e-3)


def test_the_tag_hops_and_the_attention_keys_learn():
    network, graphs = untrained("game-net-ox", width=12)
    run(network, graphs).energy.sum().backward()
    assert all(hop.any() for hop in network.tag.weight.grad.chunk(4, dim=1))
    assert network.key.weight.grad.any()


def test_game_net_has_the_published_size_but_for_its_further_elements():
    network, _ = untrained("game-net-ox")
    assert sum(p.numel() for p in network.parameters()) == 387_840 + (ELEMENTS - 20) * 160


def test_lern_is_a_resnet_34_with_the_published_map_sizes():
    network, graphs = untrained("lern")
    layers = [
        m for name, m in network.named_modules() if isinstance(m, nn.Conv2d) and "skip" not in name
    ]
    shapes = []
    for layer in layers:
        layer.register_forward_hook(lambda _, __, maps: shapes.append(tuple(maps.shape[1:])))
    run(network, graphs)
    assert shapes == [(32, 11, 6)] * 7 + [(64, 6, 3)] * 8 + [(128, 3, 2)] * 12 + [(256, 2, 1)] * 6


def test_the_lei_table_of_a_sheet():
    graphs = build_graphs(
        Structures.from_atoms([sheet(), sheet(), sheet("WS2")]),
        LEI_DESCRIPTOR,
        LEI_DESCRIPTOR.settings(),
    )
    table = lei_table(graphs, mean_energies(graphs, np.array([1.0, 2.0, 6.0])))[0]
    sulphur = [16, 1, 2.58, 3.0, 1.36, element_property("valence")[16]]
    np.testing.assert_allclose(table[0], sulphur, atol=1e-6)
    np.testing.assert_allclose(table[1], [16, 0, *sulphur[2:]], atol=1e-6)
    second = {row[0]: row[COLUMNS.index("mean_energy")] for row in table[3:5]}
    assert second == {16: 3.0, 42: 1.5}
    np.testing.assert_allclose(table[5, 2:], table[3:5, 2:].mean(axis=0))


def test_the_mean_energies_come_from_training_labels_alone_and_are_stored(tmp_path):
    records = samples.records(20)
    parts = np.repeat(["train", "valid", "test"], [12, 4, 4])

    def stored(shifted):
        table = records.table.assign(e_ads=records.table["e_ads"] + shifted * np.arange(20))
        trained = train(replace(records, table=table), parts, samples.small_settings("lei-knn"))
        trained.bundle.save(tmp_path / "bundle")
        return sabatier.load(tmp_path / "bundle").bundle.network.mean_energy

    plain = stored(0)
    assert torch.equal(stored(parts != "train"), plain)
    assert not torch.equal(stored(parts == "train"), plain)


@pytest.mark.parametrize("name", ["lern", "voronoi-cgcnn"])
def test_a_model_learns_sheets_apart(name):
    labels = {"MoS2": 1.9, "WS2": 2.2, "MoSe2": 2.1, "WSe2": 2.4}
    table = samples.records(8).table.assign(e_ads=2 * list(labels.values()), adsorbate="H")
    records = Records.create(table, Structures.from_atoms(2 * list(map(sheet, labels))))
    layer = {"model": {"depth": 1}, "train": {"epochs": 150, "learning_rate": 1e-2}}
    model = Model(
        train(records, samples.parts(records), samples.small_settings(name, layer)).bundle
    )
    found = model.predict(list(map(sheet, labels)))["energy_eV"]
    np.testing.assert_allclose(found, list(labels.values()), atol=0.04)


@pytest.mark.parametrize("name", ["lei-forest", "lei-boosting", "lei-knn"])
def test_the_stored_baselines_predict_as_scikit_learn_does(name):
    network, _ = untrained(name, width=7)
    rows = np.random.default_rng(0).normal(size=(90, 66)).astype(np.float32)
    energy = rows[:60, 0] * rows[:60, 1].astype(float)
    trees = {"n_estimators": 7, "max_features": 1 / 3, "random_state": 0}
    peer = {
        "lei-forest": RandomForestRegressor(max_depth=24, **trees),
        "lei-boosting": GradientBoostingRegressor(max_depth=4, init="zero", **trees),
        "lei-knn": KNeighborsRegressor(7, weights="distance"),
    }[name]
    network.fit(rows[:60], energy)
    expected = peer.fit(rows[:60], energy).predict(rows[60:])
    np.testing.assert_allclose(network.energy(torch.tensor(rows[60:])), expected, atol=1e-4)


@pytest.mark.parametrize("name", ["cgcnn", "voronoi-cgcnn"])
def test_cgcnn_equals_its_equations(name):
    network, graph = untrained(name, FRAMES[1:2], width=6)
    network.eval()
    atoms = network.embedding(torch.tensor(binned_properties()[graph.nodes["number"]]))
    edges = list(zip(*(graph.edges[key] for key in ("centre", "neighbour", "vector")), strict=True))
    for layer in network.layers:
        weight = torch.hstack([layer.centre.weight, layer.neighbour.weight, layer.bond.weight])
        received = torch.zeros_like(atoms)
        for i, j, vector in edges:
            bond = torch.exp(-((np.linalg.norm(vector) - 0.2 * torch.arange(41)) ** 2) / 0.2**2)
            gate, core = layer.pair_norm((weight @ torch.cat([atoms[i], atoms[j], bond]))[None])[
                0
            ].chunk(2)
            received[i] += torch.sigmoid(gate) * softplus(core)
        atoms = softplus(atoms + layer.sum_norm(received))
    expected = network.head(softplus(network.hidden(softplus(atoms.mean(dim=0)))))
    torch.testing.assert_close(run(network, graph).energy[0], expected)


def test_triplets_are_the_paths_that_do_not_turn_back():
    """In a small cell, a path to another image of the first atom is such a path."""
    network, graph = untrained("schnet", FRAMES[1:2])
    found = triplets(network.collate(graph))
    centre, neighbour, vector = (graph.edges[key] for key in ("centre", "neighbour", "vector"))
    expected = {
        (kj, ji): vector[kj] @ vector[ji] / np.linalg.norm(vector[[kj, ji]], axis=1).prod()
        for ji in range(len(centre))
        for kj in np.flatnonzero(centre == neighbour[ji])
        if np.linalg.norm(vector[kj] + vector[ji]) > 0.1
    }
    assert list(zip(found["first"], found["second"], strict=True)) == list(expected)
    np.testing.assert_allclose(found["cosine"], list(expected.values()), atol=1e-6)
    assert any(neighbour[kj] == centre[ji] for kj, ji in expected)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("sabatier.models.table.find_spec", lambda name: None)
    with pytest.raises(SabatierError, match=r"pip install 'sabatier\[alignn\]'"):
        network_class("alignn")
