"""A Gaussian process over sets of items, with Student-t noise. It carries SiteNet on small data."""

import numpy as np
import torch
from torch import Tensor, nn

from sabatier.graphs.host_description import PROPERTIES
from sabatier.models.site_descriptors import Level

# Amplitudes and noise may stray by about this much, in logarithm, from where they start. The many
# length scales may only do so with enough labels to pin them down.
PRIOR_SPREAD, ENOUGH_LABELS = 0.6, 600
STEPS = 30
DEGREES_OF_FREEDOM = 2  # heavy tails: some clusters reconstruct, which no bond graph shows
CONSTANT, JITTER = 0.3, 1e-3
LOG2_E = float(np.log2(np.e))  # powers of two are quicker
BLOCK_ROWS = 256  # kernel rows at a time, which then stay in cache

# A level's `columns`, owners, shares and `common_columns`.
Items = tuple[Tensor, Tensor, Tensor, Tensor | None]


def similarity(first: Tensor, second: Tensor) -> Tensor:
    """The squared-exponential kernel, on inputs already divided by their length scales."""
    return _kernel(*_factors(first, second))


def _factors(first: Tensor, second: Tensor, apart: Tensor | float = 0.0) -> tuple[Tensor, Tensor]:
    """Two matrices whose product is the kernel's exponent. `apart` adds to squared distances."""
    own, other = (torch.linalg.vecdot(rows, rows) for rows in (first, second))
    left = torch.column_stack([first, own / -2, torch.ones_like(own)])
    return left, torch.vstack([second.T, torch.ones_like(other), (other + apart) / -2]) * LOG2_E


def _kernel(left: Tensor, right: Tensor) -> Tensor:
    # The floor keeps distant pairs from becoming subnormal numbers, which are slow.
    return (left @ right).clamp_(min=-58).exp2_()


def columns(level: Level) -> np.ndarray:
    """The columns in which items differ: a block of one row is the same for all of them."""
    own = [block.values for block in level.blocks if len(block.values) == len(level.owner)]
    return np.hstack(own, dtype=np.float32)


def common_columns(level: Level) -> np.ndarray:
    """One whole item, with NaN where `columns` has the values."""
    return np.concatenate(
        [
            np.full(rows.shape[1], np.nan) if len(rows) == len(level.owner) else rows[0]
            for rows, *_ in level.blocks
        ]
    )


class Term(nn.Module):
    """The part of the posterior that one level's items give."""

    centre: Tensor
    scale: Tensor
    amplitude: Tensor
    support: Tensor  # distinct training items, centred and scaled
    weight: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name in ("centre", "scale", "amplitude", "support", "weight"):
            self.register_buffer(name, torch.zeros(0))
        self.support = self.support.half()

    def scaled(self, items: Tensor) -> Tensor:
        return (items - self.centre) * self.scale

    def forward(
        self, items: Tensor, owner: Tensor, share: Tensor, common: Tensor | None, count: int
    ) -> Tensor:
        """[2, graphs]: the mean, and the variance left if only the nearest item had been seen.

        That bounds the posterior variance from above, and costs nothing beside the mean.
        """
        support = self.support.float()
        if not len(support) or not len(items):
            return items.new_zeros(2, count)
        if common is None:
            left, right = _factors(self.scaled(items), support)
        else:
            own = torch.nonzero(common.isnan())[:, 0]
            rest = (support - self.scaled(common)).index_fill_(1, own, 0)
            scaled = (items - self.centre[own]).mul_(self.scale[own])
            apart = torch.linalg.vecdot(rest, rest)
            left, right = _factors(scaled, support.index_select(1, own), apart)
        blocks = (_kernel(block, right) for block in left.split(2**20 // len(support) + 1))
        values = torch.cat([torch.stack([k @ self.weight, k.amax(dim=1)]) for k in blocks], dim=1)
        values[1] = self.amplitude * (1 - values[1].square()).clamp(min=0)
        return values.new_zeros(2, count).index_add_(1, owner, values * share)


class GaussianProcess(nn.Module):
    noise: Tensor
    offset: Tensor

    def __init__(self, levels: int) -> None:
        super().__init__()
        self.terms: list[Term] = [Term() for _ in range(levels)]
        self.registered = nn.ModuleList(self.terms)
        self.register_buffer("noise", torch.tensor(0.0))
        self.register_buffer("offset", torch.tensor(0.0))

    @property
    def is_tuned(self) -> bool:
        return bool(self.noise > 0)

    def forward(self, levels: list[Items], count: int) -> tuple[Tensor, Tensor]:
        """Each graph's mean, and a variance that grows with its distance from the data."""
        parts = [term(*items, count) for term, items in zip(self.terms, levels, strict=True)]
        mean, variance = torch.stack(parts).sum(dim=0)
        return self.offset + mean, variance

    def tune(self, levels: list[Level], energy: np.ndarray, property_spread: np.ndarray) -> None:
        """Choose length scales, amplitudes and noise by penalised marginal likelihood."""
        target = torch.tensor(energy)
        sets = [_distinct(torch.from_numpy(columns(level)), level) for level in levels]
        centred = [(items - items.mean(dim=0)).double() for items, _ in sets]
        varying = [items.abs().amax(dim=0) > 1e-6 for items in centred]
        metric, amplitude, noise, *by_block = free = [
            torch.zeros(size, dtype=torch.float64, requires_grad=True)
            for size in (PROPERTIES, len(levels), 1, *(len(level.blocks) for level in levels))
        ]

        def scale(index: int) -> Tensor:
            parts = []
            for block, own in zip(levels[index].blocks, by_block[index], strict=True):
                start = torch.tensor(block.weight).expand(block.values.shape[1]) * own.exp()
                unit = metric.exp() / torch.from_numpy(property_spread)
                parts.append(start * unit if block.is_host_property else start)
            return torch.cat(parts)

        def variances() -> tuple[Tensor, Tensor]:
            return 0.5 * (2 * amplitude).exp(), 0.03 * (2 * noise[0]).exp()

        optimiser, trust = torch.optim.Adam(free, lr=0.12), torch.ones_like(target)
        freedom = min(1, len(energy) / ENOUGH_LABELS)
        for step in range(STEPS):
            signal, variance = variances()
            kernel = torch.diag(variance / trust + JITTER) + CONSTANT
            for index, (_, pooling) in enumerate(sets):
                items = (centred[index] * scale(index))[:, varying[index]].float()
                kernel = kernel + signal[index] * (pooling @ (pooling @ similarity(items, items)).T)
            factor = torch.linalg.cholesky(kernel)
            alpha = torch.cholesky_solve(target[:, None], factor)[:, 0]
            strayed = torch.cat([amplitude, noise, torch.cat([metric, *by_block]) / freedom])
            penalty = (strayed / PRIOR_SPREAD).square().sum()
            optimiser.zero_grad()
            ((alpha @ target + penalty) / 2 + factor.diagonal().log().sum()).backward()
            optimiser.step()
            if step >= STEPS // 3:
                trust = _trust(factor.detach(), alpha.detach(), variance.detach(), trust)
        with torch.no_grad():
            signal, variance = variances()
            self.noise = variance.float()
            for index, term in enumerate(self.terms):
                term.centre, term.scale = sets[index][0].mean(dim=0), scale(index).float()
                term.amplitude = signal[index].float()
                term.support = term.support.reshape(0, len(term.centre))

    @torch.no_grad()
    def condition(self, levels: list[Level], energy: np.ndarray) -> None:
        """Add what these labels say beyond the present mean."""
        items = [torch.from_numpy(columns(level)) for level in levels]
        whole: list[Items] = [
            (rows, torch.from_numpy(level.owner), torch.from_numpy(level.share).float(), None)
            for rows, level in zip(items, levels, strict=True)
        ]
        residual = torch.tensor(energy) - self(whole, len(energy))[0]
        kernel, sets = torch.full((len(energy),) * 2, CONSTANT, dtype=torch.float64), []
        for term, rows, level in zip(self.terms, items, levels, strict=True):
            # Rounded first, so that the weights fit the half-precision items that are stored.
            support, pooling = _distinct(term.scaled(rows).half().float(), level)
            pooled = torch.hstack(
                [pooling @ similarity(support, b) for b in support.split(BLOCK_ROWS)]
            )
            kernel += term.amplitude * (pooling @ pooled.T)
            sets.append((support, pooling))
        trust = torch.ones_like(residual)
        for _ in range(4):
            factor = torch.linalg.cholesky(kernel + torch.diag(self.noise / trust + JITTER))
            alpha = torch.cholesky_solve(residual[:, None], factor)[:, 0]
            trust = _trust(factor, alpha, self.noise, trust)
        self.offset = self.offset + CONSTANT * alpha.sum().float()
        for term, (support, pooling) in zip(self.terms, sets, strict=True):
            term.support = torch.cat([term.support, support.half()])
            term.weight = torch.cat([term.weight, term.amplitude * (pooling.t() @ alpha.float())])


def _distinct(items: Tensor, level: Level) -> tuple[Tensor, Tensor]:
    """The distinct items, and the sparse [graphs, distinct] matrix of each graph's shares."""
    # Rounding makes items equal that differ only by the order of a floating-point sum.
    _, first, index = np.unique(items.numpy().round(4), True, True, axis=0)
    where, shape = torch.tensor(np.stack([level.owner, index])), (level.owner[-1] + 1, len(first))
    share = torch.tensor(level.share, dtype=torch.float32)
    with torch.sparse.check_sparse_tensor_invariants(False):
        return items[first], torch.sparse_coo_tensor(where, share, shape).coalesce()


def _trust(factor: Tensor, alpha: Tensor, variance: Tensor, trust: Tensor) -> Tensor:
    """One expectation step for Student-t noise: each label's precision, relative to the usual."""
    own = variance / trust
    squared_error = (
        (alpha * own).square() + own - own**2 * torch.cholesky_inverse(factor).diagonal()
    )
    return (DEGREES_OF_FREEDOM + 1) / (DEGREES_OF_FREEDOM + squared_error / variance)
