"""Keys in NumPy, for the few elements that are handled outside a kernel."""

import numpy as np

from tilehist.runtime.call import Array, unsigned_dtype
from tilehist.runtime.elements import Element, Kind


def keys_of(values: Array, element: Element) -> Array:
    """The unsigned integers that sort as the elements do."""
    bits, sign = values.view(unsigned_dtype(element.bits)), element.sign_bit
    if element.kind is not Kind.FLOAT:
        return bits ^ sign if element.kind is Kind.SIGNED else bits
    keys = np.where(bits > sign, ~bits, bits | sign)
    keys[bits & sign - 1 > element.infinity] = element.all_ones
    return keys


def bits_of_keys(keys: Array, element: Element) -> Array:
    """The inverse of `keys_of`. The key of both zeros gives +0.0, and that of all NaNs one NaN."""
    keys, sign = keys.astype(unsigned_dtype(element.bits)), element.sign_bit
    if element.kind is not Kind.FLOAT:
        return keys ^ sign if element.kind is Kind.SIGNED else keys
    return np.where(keys < sign, ~keys, keys ^ sign)
