"""The points of a path in whole numbers, given its active sets.

By Cramer's rule each point is a vector of determinants. The sweep runs modulo many primes, in
machine integers, and the Chinese remainder theorem recovers the determinants from their residues.
"""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from flint import fmpz

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.compiled import runnable

FREE = 2  # in a basis, beside the signs -1 and 1: an unpenalised variable
NO_TRIGGER = -1  # the point lies at lambda = 0

# Products of residues take 52 bits, so an int64 holds a sum of 1024 of them.
_PRIME_BITS = 26
_SWEEPS_BETWEEN_REDUCTIONS = 1024
_DIGIT_BITS = 36  # a residue times 2^36, plus a digit, fits an int64 too
MOST_BITS = 200_000
_WORK_BETWEEN_INTERRUPTS = 3 * 10**8


def determinants(table: Array, bases: Array, triggers: Array, bits: float) -> Array | None:
    """Return, point after point, d, d * lambda and d * coefficient for each variable of the basis.

    Each d is nonzero just if the point is defined.
    `table` holds the Gram matrix, X'y and the bounds, as rows of ints. Row k of `bases` has the
    signs of the basis above point k. Row k of `triggers` has a variable that reaches its limit at
    the point, and its side. No result may have more than `bits` bits. None: a basis is singular.
    """
    digits, wanted = _digits(table), math.ceil((bits + 2) / (_PRIME_BITS - 0.01))
    residues = np.zeros((wanted, 2 * len(bases) + np.count_nonzero(bases)), np.int32)
    batch = 1 + _WORK_BETWEEN_INTERRUPTS // (len(bases) * table.size)
    primes: list[int] = []
    tried, unused = 0, _primes()
    while len(primes) < wanted:
        fresh = np.fromiter(islice(unused, min(batch, wanted - len(primes))), np.int64)
        tried += len(fresh)
        done = runnable(sweep_residues, True)(
            fresh, digits, bases, triggers, residues[len(primes) :]
        )
        primes += fresh[:done].tolist()
        # A prime seldom divides a pivot that is not zero.
        if tried - len(primes) > 3 + len(primes):
            return None
    return _recover(primes, residues)


def _primes() -> Iterator[int]:
    return (odd for odd in range(2**_PRIME_BITS - 1, 2, -2) if fmpz(odd).is_prime())


def _digits(table: Array) -> Array:
    """Split ints into digits, the signed leading one first."""
    try:
        return table.astype(np.int64, "C")[None]
    except OverflowError:
        lower = (table & (2**_DIGIT_BITS - 1)).astype(np.int64, "C")
        return np.concatenate([_digits(table >> _DIGIT_BITS), lower[None]])


def _recover(primes: list[int], residues: Array) -> Array:
    """Return the whole numbers of least size that have these residues, a row for each prime.

    python-flint has no Chinese remainders, and in Python's ints they take most of a path's time.
    """
    modulus = math.prod(primes)
    cofactors, width = [modulus // p for p in primes], 2 * (modulus.bit_length() // 16 + 1)
    inverses = np.array([pow(c, -1, p) for c, p in zip(cofactors, primes, strict=True)])
    octets = b"".join(number.to_bytes(width, "little") for number in [*cofactors, modulus])
    limbs, numbers = np.frombuffer(octets, "<u2").reshape(len(primes) + 1, -1), []
    step = 1 + _WORK_BETWEEN_INTERRUPTS // limbs.size
    for first in range(0, residues.shape[1], step):
        part = residues[:, first : first + step].T.copy()
        found = runnable(combine_residues, True)(np.array(primes), inverses, limbs, part)
        rows = found.view(f"V{width}").ravel().tolist()
        numbers += [int.from_bytes(row, "little", signed=True) for row in rows]
    return np.array(numbers, object)


@kernel
def combine_residues(primes: Array, inverses: Array, limbs: Array, residues: Array) -> Array:
    """Return each sum(weight * cofactor) less the nearest multiple of the modulus, in limbs."""
    numbers, reciprocals = np.empty((len(residues), limbs.shape[1]), np.uint16), 1 / primes
    for entry in range(len(residues)):
        sums, turns = np.zeros(limbs.shape[1], np.int64), 0.0
        for i in range(len(primes)):
            weight = reduced(residues[entry, i] * inverses[i], primes[i], reciprocals[i])
            turns += weight * reciprocals[i]
            for k in range(len(sums)):
                sums[k] += np.int64(weight) * limbs[i, k]
        carry, wraps = 0, np.int64(np.rint(turns))
        for k in range(len(sums)):
            carry += sums[k] - wraps * limbs[len(primes), k]
            numbers[entry, k] = carry & 0xFFFF
            carry >>= 16
    return numbers


@kernel
def reduced(number: Any, prime: Any, reciprocal: float) -> Any:
    """Return a residue of little more than half the prime in size, and 0 for a multiple of it."""
    return np.int32(number - prime * np.int64(np.rint(number * reciprocal)))


@kernel
def sweep_residues(primes: Array, digits: Array, bases: Array, triggers: Array, out: Array) -> int:
    """Fill a row of `out` for each prime that divides no pivot. List those first; count them."""
    height, width = digits.shape[1], digits.shape[2]
    table, done = np.empty((height, width), np.int64), 0
    for prime in primes:
        for i in range(height):
            for j in range(min(i + 1, width)):
                residue = digits[0, i, j] % prime
                for k in range(1, len(digits)):
                    residue = ((residue << _DIGIT_BITS) + digits[k, i, j]) % prime
                table[i, j] = residue
        if follow_bases(prime, table, bases, triggers, out[done]):
            primes[done] = prime
            done += 1
    return done


@kernel
def follow_bases(prime: int, table: Array, bases: Array, triggers: Array, out: Array) -> bool:
    """A variable's value is level + lambda * slope: its coefficient, or else its correlation."""
    size = table.shape[1]
    level, bounds, slope = table[size], table[size + 1], np.zeros(size, np.int64)
    basis, column = np.zeros(size, np.int8), np.zeros(size, np.int32)
    determinant, sweeps, filled, reciprocal = 1, 0, 0, 1 / prime
    for point in range(len(bases)):
        for move in range(2 * size):  # leaves first, so that every basis between is regular
            joining = move >= size
            j = move - size * joining
            side = bases[point, j] if joining else basis[j]
            if basis[j] == bases[point, j] or side == 0:
                continue
            sweeps += 1
            inverse = sweep_modulo(prime, table, j, joining, column, sweeps)
            if inverse == 0:
                return False
            determinant = determinant * (column[j] if joining else -column[j]) % prime
            target = 0 if side == FREE else side * bounds[j]
            shift = level[j] * inverse % prime
            turn = (slope[j] - target * joining) * inverse % prime
            for i in range(size):
                level[i] = reduced(level[i] - shift * column[i], prime, reciprocal)
                slope[i] = reduced(slope[i] - turn * column[i], prime, reciprocal)
            level[j], slope[j] = (shift, turn) if joining else (-shift, target - turn)
            basis[j] = side if joining else 0
        j, rate, gap = triggers[point, 0], determinant, 0
        if j != NO_TRIGGER:
            reach = 0 if basis[j] else triggers[point, 1] * bounds[j]
            rate, gap = determinant * (reach - slope[j]) % prime, determinant * level[j] % prime
        out[filled], out[filled + 1] = rate, gap
        filled += 2
        for i in range(size):
            if basis[i]:
                out[filled] = reduced(level[i] * rate + slope[i] * gap, prime, reciprocal)
                filled += 1
    return True


@kernel
def sweep_modulo(
    prime: int, table: Array, j: int, joining: bool, column: Array, sweeps: int
) -> int:
    """Pivot as `tableau` does, keeping the old column. Return the pivot's inverse, or 0."""
    size, reciprocal = len(column), 1 / prime
    for i in range(size):
        column[i] = reduced(table[max(i, j), min(i, j)], prime, reciprocal)
        table[max(i, j), min(i, j)] = 0
    pivot = column[j]
    inverse = invert_modulo(pivot % prime, prime)
    column[j] = -1 if joining else 1
    for i in range(size):
        factor = reduced(column[i] * inverse, prime, reciprocal)
        for k in range(i + 1):
            table[i, k] -= np.int64(factor) * column[k]
        if sweeps % _SWEEPS_BETWEEN_REDUCTIONS == 0:
            for k in range(i + 1):
                table[i, k] %= prime
    column[j] = pivot
    return inverse


@kernel
def invert_modulo(number: int, prime: int) -> int:
    """Euclid's algorithm, since compiled code cannot call FLINT. It gives 0 for 0."""
    larger, smaller, before, factor = prime, number + 0, 0, 1
    while smaller:
        quotient = larger // smaller
        larger, smaller = smaller, larger - quotient * smaller
        before, factor = factor, before - quotient * factor
    return before
