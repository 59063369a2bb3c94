"""The kinds of policy, each in a file of its own."""

from bitjoule.power.methods.policies.kinds.ann import ANN
from bitjoule.power.methods.policies.kinds.ann_direct import DirectANN
from bitjoule.power.methods.policies.kinds.gnn import GNN
from bitjoule.power.methods.policies.kinds.kind import Kind
from bitjoule.power.methods.policies.kinds.qnn import QNN
from bitjoule.power.methods.policies.kinds.qnn_circuit import CircuitQNN
from bitjoule.power.methods.policies.kinds.qnn_direct import DirectQNN

__all__ = ["KINDS", "Kind"]

KINDS: dict[str, Kind] = {
    kind.name: kind() for kind in (QNN, ANN, DirectQNN, DirectANN, GNN, CircuitQNN)
}
