"""The spectrum of the tangent kernel on the unit sphere (Appendix D.2.3)."""

import math
from typing import Any

import numpy as np
from scipy import special

from benign_overfitting.arrays import Array, whole_number


def ntk_eigenvalue(dim: int, order: int) -> float:
    """The eigenvalue of the operator H on spherical harmonics of ``order`` in ``dim`` dimensions.

    For even h it is (h² + (d − 2)h + 1) / 16π² · [Γ(d/2) Γ((h − 1)/2) / Γ((h + d + 1)/2)]².
    """
    d, h = whole_number("dim", dim, 2), whole_number("order", order, 0)
    if h % 2:
        return 1 / (4 * d) if h == 1 else 0.0
    return math.exp(_log_even_eigenvalue(d, h))


def _log_even_eigenvalue(d: int, h: Any) -> Any:
    # Logarithms of Γ itself would cancel each other's digits at a large d or h.
    ratio = special.betaln(d / 2, (h - 1) / 2) - np.log((h + d - 1) / 2)
    return np.log((h * h + (d - 2) * h + 1) / (16 * math.pi**2)) + 2 * ratio


def spectral_masses(dim: int) -> tuple[Array, Array]:
    """Eigenvalues, and the share of the trace 1/2 that each holds with its multiplicity.

    High orders are taken in bins. The last entry stands for all beyond them, with eigenvalue zero.
    """
    edges = np.unique(2 * np.geomspace(1, 5e7, 2000).round()) - 1
    h, orders = (edges[1:] + edges[:-1]) / 2, np.diff(edges) / 2
    log_count = np.log((2 * h + dim - 2) / (h * (h + dim - 2))) - special.betaln(h, dim - 1)
    logs = _log_even_eigenvalue(dim, h)
    masses = orders * np.exp(logs + log_count)
    # The mass of one order falls as 1/h².
    beyond = masses[-1] / orders[-1] * h[-1] / 2
    first = [ntk_eigenvalue(dim, 0), ntk_eigenvalue(dim, 1)]
    return np.r_[first, np.exp(logs), 0], np.r_[first[0], dim * first[1], masses, beyond]


def multiplicity(dim: int, order: int) -> int:
    """N(d, h): how many independent spherical harmonics have this order."""
    lower = math.comb(order + dim - 3, dim - 1) if order >= 2 else 0
    return math.comb(order + dim - 1, dim - 1) - lower


def legendre(dim: int, order: int, z: Array) -> Array:
    """P_h(d; z), with P_h(d; 1) = 1. As a function of x_d it has squared norm 1 / N(d, h)."""
    alpha = (dim - 3) / 2
    values = special.eval_jacobi(order, alpha, alpha, z)
    return np.asarray(values / special.eval_jacobi(order, alpha, alpha, 1.0))


def eigenvalue_by_quadrature(dim: int, order: int) -> float:
    """The Funk–Hecke integral, taken over the angle, in which it is smooth. Good to about 1e-15."""
    nodes, weights = special.roots_legendre(100 + 2 * order)
    angle = np.pi * (nodes + 1) / 2
    weights = weights * np.sin(angle) ** (dim - 2)
    kernel = np.cos(angle) * (np.pi - angle) / (2 * np.pi)
    return float(np.average(kernel * legendre(dim, order, np.cos(angle)), weights=weights))


def printed_eigenvalue(dim: int, order: int, terms: int = 200_000) -> float:
    """The formulas in the summary that ends Appendix D.2.3, as they stand there."""
    d, h, beta = dim, order, special.beta
    if h == 0:
        ratio = math.prod(range(d - 2, 0, -2)) / math.prod(range(d - 1, 0, -2))
        return (ratio / (2 if d % 2 else math.pi)) ** 2
    if h % 2:
        return 1 / (4 * d) if h == 1 else 0.0
    sphere = beta((d - 1) / 2, 0.5)
    if h == 2:
        halves = beta(d / 2, 0.5) + beta(d / 2 + 1, 0.5)
        return float(beta((d - 1) / 2, 2) / (8 * math.pi * sphere) * halves)
    r = np.arange(h // 2 - 1, terms, dtype=float)
    series = special.binom(2 * r + 2, h) / (beta(0.5, r) * r * (1 + 2 * r))
    series *= beta(r + 1.5 - h / 2, h + (d - 1) / 2)
    return float(h * beta(h, (d - 1) / 2) / (2 ** (h + 1) * math.pi**2 * sphere) * series.sum())
