"""Links that can trade places without changing the problem."""

from bitjoule.compiled.jit import inline
from bitjoule.fields import Array
from bitjoule.power.kernels.network import Network
from bitjoule.power.methods.certified.boxes import NO_LINK


@inline
def _interchangeable(net: Network, i: int, j: int) -> bool:
    for row in range(len(net.parameters)):
        if net.parameters[row, i] != net.parameters[row, j]:
            return False
    for k in range(net.size):
        other = j if k == i else i if k == j else k
        if net.into[i, k] != net.into[j, other] or net.out_of[i, k] != net.out_of[j, other]:
            return False
    return True


@inline
def find_twins(net: Network, twins: Array) -> None:
    """Set twins[k] to the nearest earlier link that can trade places with k, or NO_LINK."""
    for k in range(net.size):
        twins[k] = NO_LINK
        for earlier in range(k - 1, -1, -1):
            if _interchangeable(net, earlier, k):
                twins[k] = earlier
                break
