"""A graph network, which serves any number of links in any order.

Each link has a state, whose first entry θ sets its power: the share sin⁴(θ/2) of its cap. That
reaches both 0 and 1 without saturating, and is fine enough near 0 for powers decades below the cap.
Every layer works out what the present powers bring about, and adds to each state what a small
network makes of that and of the neighbours' states.

At a high SNR one link alone often earns most, and no slope leads there from a crowd. So each link
also sees how it compares with the best link alone, and training pulls toward that where it wins.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from bitjoule import neural
from bitjoule.core.loops import in_turn
from bitjoule.core.method import option
from bitjoule.core.parts import Objective
from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.parts.least import Least
from bitjoule.power.design import LinksDesign
from bitjoule.power.methods.policies import encoding
from bitjoule.power.methods.policies.kinds.classical import Classical
from bitjoule.power.methods.policies.kinds.descent import Direct
from bitjoule.power.methods.policies.learner import Data, Lesson, Shape
from bitjoule.power.methods.policies.marginals import marginals
from bitjoule.power.methods.policies.subnetworks import subnetworks
from bitjoule.power.model import Links
from bitjoule.power.objectives import OBJECTIVES
from bitjoule.power.problem import Problem

if TYPE_CHECKING:
    from bitjoule.power.methods.policies.policy import Policy

_SMOOTH = [goal.name for goal in OBJECTIVES if not (isinstance(goal, Least) or goal.less_is_better)]
_OBSERVATIONS = 12
_OVERVIEW = 2  # further ones, which the networks of format 2 do not take
# Times the links of the training. The second is for one so easy that a simple rule would have done.
_MOST_GROWTH = 20
_MOST_GROWTH_IF_EASY = 1.5
_EASY = 0.95  # of the optimum
_FIRST_ANGLE = 2.0  # half the cap
# Between these, no product in a layer leaves single precision.
_FAINTEST = 1e-8
_LOUDEST = 1e15
_MOST_NUMBERS = 2**28  # kept for the gradient of one batch


@dataclass(frozen=True, kw_only=True)
class GNN(Classical, Direct):
    """It has residual `layers`, and `width` numbers in each link's state.

    In training, the share `subsets` of the samples keeps only some of its links.
    Its network is the two (weights, biases) of every layer's small network, stacked.
    """

    name: ClassVar[str] = "gnn"
    steps: ClassVar[int] = 6000
    cost_name: ClassVar[str] = "Loss: (pull to the best link − value) / selfish value"
    honours: ClassVar[frozenset[str]] = frozenset([*_SMOOTH, "self_interference"])
    any_size: ClassVar[bool] = True
    # A few large steps can throw the angles into a chaos from which no gradient leads back.
    largest_gradient: ClassVar[float] = 0.003  # below the usual norm, so no batch outweighs others
    setback: ClassVar[float | None] = 0.05

    batch: int = option(64, 1, 10**6)
    rate: float = option(5e-3, 1e-12, 10)
    layers: int = option(8, 1, 100)
    width: int = option(16, 1, 256)
    subsets: float = option(0.5, 0, 1)

    def shape(self, features: int, users: int) -> Shape:
        if self.batch * users * (users + 10 * self.layers * self.width) > _MOST_NUMBERS:
            raise InputError(
                f"Batches of {self.batch} samples with {users} links need over 1 GB. Use smaller "
                "batches, or train on fewer links: a gnn serves any number."
            )
        return (self.layers, self.width)

    def shape_of(self, network: neural.Layers) -> Shape:
        return network[-1][1].shape

    def format_of(self, network: neural.Layers) -> int:
        return 3 if _takes_overview(network) else self.format_version

    def trusted_sizes(self, policy: "Policy") -> tuple[float, float]:
        """Where one link alone was always best, it never learnt how links share the band."""
        shares = policy.report.shares if policy.report else {}
        was_easy = max(shares.get(rule, 1) for rule in ("best-link", "selfish")) > _EASY
        fewest = 0 if policy.training.get("subsets") else policy.users
        return fewest, policy.users * (_MOST_GROWTH_IF_EASY if was_easy else _MOST_GROWTH)

    def step_seconds(self, shape: Shape, users: int) -> float:
        each_link = 1.5e-9 * self.width * (20 + self.width / 4 + users / 4)
        return self.batch * users * self.layers * each_link

    def view(self, problem: Problem) -> encoding.View:
        return encoding.view(problem, problem.caps())

    def standard(self, links: Links, uneven: bool) -> Array:
        """It standardises nothing."""
        return np.array([[0.0], [1.0]])

    def encode(self, links: Links, standard: Array, shape: Shape) -> Array:
        """(S, L, L + 4) singles: a link's cross gains, own gain, mu, p_circuit and weight."""
        count, users = links.own.shape
        inputs = np.empty((count, users, users + 4), np.float32)
        np.minimum(links.cross, _LOUDEST, out=inputs[..., :users])
        draw = np.maximum((links.mu + links.p_circuit).max(1, keepdims=True), 1e-300)
        heaviest = np.maximum(links.weights.max(1, keepdims=True), 1e-300)
        inputs[..., -4] = np.minimum(links.own, _LOUDEST)
        inputs[..., -3] = links.mu / draw
        inputs[..., -2] = np.maximum(links.p_circuit / draw, _FAINTEST)
        inputs[..., -1] = np.maximum(links.weights / heaviest, _FAINTEST)
        return inputs

    def initial(self, lesson: Lesson, rng: np.random.Generator) -> neural.Layers:
        inputs, hidden = _OBSERVATIONS + 3 * self.width + _OVERVIEW, 2 * self.width
        first = rng.normal(0, 1 / math.sqrt(inputs), (self.layers, inputs, hidden))
        second = rng.normal(0, 0.2 / math.sqrt(hidden), (self.layers, hidden, self.width))
        return [(weights, np.zeros_like(weights[:, 0])) for weights in (first, second)]

    def varied(self, data: Data, lesson: Lesson, rng: np.random.Generator) -> Data:
        links = self.shaken(subnetworks(data.links, self.subsets, rng), rng)
        return Data(lesson.encode(links), links, None)

    def loss(self, xp: Any, goal: Objective, parameters: Any, data: Data, order: Any) -> Any:
        """No rate is quite 0 here, where a logarithm would spoil the whole batch's gradient."""
        links = data.links._replace(own=xp.maximum(data.links.own, _FAINTEST**2))
        shares = self.shares(xp, goal, parameters, data)
        value = goal.value(LinksDesign(xp, links, shares))
        alone = _earned_alone(xp, links)
        best_link = xp.eye(alone.shape[-1], dtype=alone.dtype)[alone.argmax(-1)]
        regret = xp.maximum(goal.value(LinksDesign(xp, links, best_link + _FAINTEST)) - value, 0)
        distance = (xp.square(xp.sqrt(shares) - best_link) * (data.links.own > 0)).sum(-1)
        return (regret * distance - value).mean() / data.selfish_value

    def shares(self, xp: Any, goal: Objective, parameters: Any, data: Data) -> Any:
        return _shares(xp, goal.name, parameters, data.inputs) + _FAINTEST

    def outputs(self, policy: "Policy", inputs: Array, seed: int, first: int) -> Array:
        network = [(w.astype(np.float32), b.astype(np.float32)) for w, b in policy.network]
        step = _samples_at_once(inputs.shape[1])
        chunks = [inputs[low : low + step] for low in range(0, len(inputs), step)]
        shares = [_shares(np, policy.objective, network, chunk) for chunk in chunks]
        return np.concatenate(shares, dtype=float)

    def chunk(self, problem: Problem) -> int:
        return _samples_at_once(problem.users)


def _earned_alone(xp: Any, links: Links) -> Any:
    return links.weights * xp.log1p(links.own / (1 + links.self_interference))


def _takes_overview(network: neural.Layers) -> bool:
    width = network[-1][1].shape[-1]
    return bool(network[0][0].shape[1] > _OBSERVATIONS + 3 * width)


def _samples_at_once(users: int) -> int:
    """Enough to outweigh NumPy's calls, and few enough to stay in the cache."""
    return max(1, min(4096 // users, 2**18 // users**2))


def _power(xp: Any, state: Any) -> Any:
    return xp.square(xp.square(xp.sin(state[..., 0] / 2)))


def _shares(xp: Any, objective: str, network: neural.Layers, inputs: Any) -> Any:
    own, mu, p_circuit, weights = (inputs[..., column] for column in range(-4, 0))
    links = Links(own, inputs[..., :-4], None, mu, p_circuit, weights)

    def layer(state: Any, inner: Any, inner_bias: Any, outer: Any, outer_bias: Any) -> Any:
        seen = _seen(xp, objective, links, state, _takes_overview(network))
        hidden = xp.maximum(seen @ inner + inner_bias, 0)
        return state + hidden @ outer + outer_bias

    width = network[-1][1].shape[-1]
    start = xp.full_like(own, _FIRST_ANGLE)[..., None] * xp.eye(1, width, dtype=own.dtype)
    return _power(xp, in_turn(xp, layer, start, *network[0], *network[1]))


def _seen(xp: Any, objective: str, links: Links, state: Any, overview: bool) -> Any:
    """What a layer sees of each link. It reads the cross gains twice: by rows and by columns.

    With I = 1 + cross·p and the objective U, link j's price is −Σ_i ∂U/∂I_i · cross_ij. Prices and
    costs are in nats of the link's own rate. Interferers' states are weighted by their shares of
    its I, and victims' by their shares of its price.
    """
    power = _power(xp, state)
    sent = xp.concatenate([xp.ones_like(state[..., :1]), state], -1)
    heard = links.cross @ (power[..., None] * sent)
    interference = 1 + heard[..., 0]
    sinr = links.own * power / interference
    rate, received = xp.log1p(sinr), interference + links.own * power
    worth, cost = marginals(xp, objective, links, power, rate)
    charged = links.cross.swapaxes(1, 2) @ ((worth * sinr / received)[..., None] * sent)
    price, cost = charged[..., 0] / worth, cost / worth
    outlay, full_rate = price + cost, xp.log1p(links.own / interference)
    observations = [
        power,
        rate,
        full_rate,
        xp.log1p(links.own) / 2,
        xp.log(interference) / 2,
        xp.log1p(links.self_interference) / 2,
        xp.log1p(price),
        xp.log1p(price * power),
        xp.log1p(cost),
        _balance(links.own / received, outlay),  # whether a little more would pay
        _balance(full_rate, outlay),  # whether the whole cap would
        _balance(rate, outlay * power),  # whether sending pays at all
    ]
    interferers = heard[..., 1:] / interference[..., None]
    victims = charged[..., 1:] / (charged[..., :1] + 0.1 * worth[..., None])
    parts = [xp.stack(observations, -1), state, interferers, victims]
    if overview:
        parts.append(_overview(xp, links, rate))
    return xp.concatenate(parts, -1)


def _overview(xp: Any, links: Links, rate: Any) -> Any:
    """Whether a link is nearly the best alone, and how far the best alone beats all as they are."""
    alone = _earned_alone(xp, links)
    best, together = alone.max(-1, keepdims=True), (links.weights * rate).sum(-1, keepdims=True)
    is_best = xp.exp(10 * _balance(alone, best))  # halved by every 7% less
    lead = xp.maximum(_balance(best, together), 0)
    return xp.stack([is_best, xp.broadcast_to(lead, is_best.shape)], -1)


def _balance(gain: Any, loss: Any) -> Any:
    return 2 * (gain - loss) / (gain + loss + 1e-9)
