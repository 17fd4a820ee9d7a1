"""The fast networks against their equations, written out atom by atom."""

from itertools import permutations

import numpy as np
import pytest
import torch
from ase.data import covalent_radii
from ase.neighborlist import neighbor_list
from torch.nn.functional import softplus

from sabatier.chemistry.elements import binned_properties, orbital_vectors
from sabatier.chemistry.structures import Structures
from sabatier.graphs.rule import build_graphs
from sabatier.models.network import Output, as_tensors
from sabatier.training.losses import multi_task_loss
from sabatier.training.settings import TrainSettings, resolve_settings
from tests import samples

FRAMES = [
    samples.cluster(1),
    samples.slab(2, "bridge", "CO", size=(2, 2, 3)),
    samples.slab(3, "fcc", size=(1, 1, 6)),
]


def gate(z, weight, bias):
    (w_f, w_s), (b_f, b_s) = weight.chunk(2), bias.chunk(2)
    return torch.sigmoid(w_f @ z + b_f) * softplus(w_s @ z + b_s)


def whole(pair):
    return torch.hstack([pair.centre.weight, pair.neighbour.weight, pair.bond.weight])


def first_features(name, network, atoms, bonds):
    basic = torch.tensor(binned_properties()[atoms.numbers])
    if name != "be-ogcnn":
        return list(network.embedding(basic))
    orbital, features = torch.tensor(orbital_vectors()[atoms.numbers]), []
    encoder = network.embedding
    weight = torch.hstack([encoder.element.weight, encoder.orbitals.T])
    for c, around in enumerate(bonds):
        x = torch.outer(orbital[c], sum(orbital[n] / len(bonds[n]) for n in around))  # equation 6
        inputs = torch.cat([basic[c], orbital[c], x.flatten()])
        features.append(encoder.decoder(softplus(weight @ inputs + encoder.element.bias)))  # 7, 8
    return features


def literal(name, network, atoms):
    marked = atoms.arrays["adsorbate"].astype(int)
    centre, neighbour = neighbor_list("ij", atoms, covalent_radii[atoms.numbers] + 0.3)
    bonds = [neighbour[centre == i] for i in range(len(atoms))]
    v = first_features(name, network, atoms, bonds)
    u = [[torch.eye(4)[marked[i] + marked[j]] for j in around] for i, around in enumerate(bonds)]
    if name == "be-icgcnn":
        u = [[network.bond_embedding(bond) for bond in own] for own in u]
    for layer in network.layers:
        new_v, new_u = [], []
        for i, around in enumerate(bonds):
            z = [torch.cat([v[i], v[j], u[i][k]]) for k, j in enumerate(around)]  # equation 2
            total = sum(gate(pair, whole(layer.pair), layer.pair.centre.bias) for pair in z)
            new_u.append(u[i])
            if name == "be-icgcnn":
                one = layer.first
                maps = one.centre, one.neighbour, layer.second_atom, one.bond, layer.second_bond
                weight = torch.hstack([part.weight for part in maps])
                for k, m in permutations(range(len(around)), 2):  # equations 4 and 5
                    triple = torch.cat([v[i], v[around[k]], v[around[m]], u[i][k], u[i][m]])
                    total = total + gate(triple, weight, one.centre.bias)
                if update := layer.bond_update:  # equation 3
                    changes = [gate(pair, whole(update), update.centre.bias) for pair in z]
                    new_u[-1] = [old + change for old, change in zip(u[i], changes, strict=True)]
            new_v.append(v[i] + layer.norm(total))
        v, u = new_v, new_u
    site = [v[j] for i in np.flatnonzero(marked) for j in bonds[i] if not marked[j]]
    energy = network.energy(softplus(network.hidden(sum(site) / len(site))))[min(len(site), 3) - 1]
    return energy, network.d_band(torch.stack(v))[:, 0], network.total_energy(sum(v) / len(v))[0]


@pytest.mark.parametrize("preset", [None, "paper"])
@pytest.mark.parametrize("name", ["be-cgcnn", "be-icgcnn", "be-ogcnn"])
@torch.no_grad()
def test_the_fast_network_equals_its_equations(name, preset):
    settings = resolve_settings({"model": {"name": name, "preset": preset, "width": 8}})
    torch.manual_seed(0)
    network = settings.network_class(settings.model)
    graphs = build_graphs(Structures.from_atoms(FRAMES), network.graph_rule, settings.graph)
    pruned, full = (network(as_tensors(network.collate(graphs, a), "cpu")) for a in (False, True))
    energy, d_band, total = zip(*(literal(name, network, atoms) for atoms in FRAMES), strict=True)
    found = pruned.energy, full.energy, full.d_band, full.total_energy
    expected = torch.stack(energy), torch.stack(energy), torch.cat(d_band), torch.stack(total)
    for fast, slow in zip(found, expected, strict=True):
        torch.testing.assert_close(fast[0], slow, rtol=1e-3, atol=1e-4 * float(slow.abs().max()))


def test_the_paper_preset_has_the_published_size():
    settings = resolve_settings({"model": {"name": "be-ogcnn", "preset": "paper"}})
    with torch.device("meta"):
        network = settings.network_class(settings.model)
    single_task = [
        p for n, p in network.named_parameters() if not n.startswith(("d_band", "total"))
    ]
    assert round(sum(p.numel() for p in single_task) / 1e6, 1) == 30.6


def test_the_loss_is_the_weighted_sum_of_each_tasks_mean_error_over_its_labels():
    zeros = torch.zeros(1, 3)
    labels = {
        "energy": torch.tensor([1.0, -3.0, torch.nan]),
        "d_band": torch.tensor([torch.nan, torch.nan, 5.0]),
        "total_energy": torch.full((3,), torch.nan),
    }
    settings = TrainSettings(weights={"adsorption": 2, "d_band": 0.5, "total_energy": 7})
    loss = multi_task_loss(Output(zeros, zeros, None, zeros, zeros), labels, settings)
    assert loss == 2 * 2 + 0.5 * 5
