"""Temperature scaling of a network's heads. It changes confidences, and no prediction."""

from collections import defaultdict
from collections.abc import Sequence

from torch import nn

from kugiri.pipeline.transformer.network import Network
from kugiri.training.encoder_examples import Example, iter_losses

# The factors that are tried on each head's scores, which are the inverses of temperatures.
SCALES = (0.4, 0.5, 0.6, 0.7, 0.85, 1.0, 1.2)
# At most this many development sentences are used, evenly spaced.
MAX_EXAMPLE_COUNT = 500
# A head that fewer sentences annotate keeps its scale.
MIN_EXAMPLE_COUNT = 50


def get_output_layers(network: Network) -> dict[str, list[nn.Module]]:
    """Return the linear layers that are proportional to each score, by the names that `iter_losses` yields."""
    layers: dict[str, list[nn.Module]] = {}
    if "words" in network.components:
        layers["boundaries"] = [network.boundary_head.classifier[-1]]
    if "tags" in network.components:
        layers["tags"] = [network.tag_head[-1]]
    if "entities" in network.components:
        layers["entities"] = [network.entity_head[-1]]
    if "trees" in network.components:
        parser_head = network.parser_head
        layers["arcs"] = [parser_head.dependent_projection[-1], parser_head.distance_classifier[-1]]
        layers["relations"] = [parser_head.relation_classifier[-1]]
    return layers


def scale_layers(layers: Sequence[nn.Module], scale: float) -> None:
    for layer in layers:
        for parameter in layer.parameters():
            parameter.mul_(scale)


def calibrate_network(network: Network, examples: Sequence[Example]) -> dict[str, float]:
    """Scale each head of a network from `read_network` to minimize its loss on `examples`. Return the scales."""
    examples = examples[:: 1 + (len(examples) - 1) // MAX_EXAMPLE_COUNT]
    states = network.encoder([example.text for example in examples])
    output_layers = get_output_layers(network)
    all_layers = [layer for layers in output_layers.values() for layer in layers]
    losses: dict[str, dict[float, list[float]]] = defaultdict(lambda: defaultdict(list))
    for scale in SCALES:
        scale_layers(all_layers, scale)
        for example, characters in zip(examples, states, strict=True):
            for name, loss in iter_losses(network, example, characters):
                losses[name][scale].append(loss.item())
        scale_layers(all_layers, 1 / scale)
    best_scales = {}
    for name, losses_by_scale in losses.items():
        totals = {scale: sum(values) for scale, values in losses_by_scale.items()}
        if len(losses_by_scale[1.0]) >= MIN_EXAMPLE_COUNT:
            best_scales[name] = min(totals, key=totals.__getitem__)
            scale_layers(output_layers[name], best_scales[name])
    return best_scales
