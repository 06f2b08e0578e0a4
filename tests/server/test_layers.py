from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from casehub.server.pages.case.layers import layered

graphs = st.integers(1, 8).flatmap(
    lambda size: st.lists(st.sets(st.integers(0, size - 1)), min_size=size, max_size=size)
)


@settings(derandomize=True, deadline=None, database=None)
@given(graphs)
def test_every_node_has_one_place_and_every_arrow_goes_one_layer_on(feeders):
    slots, routes = layered(feeders)
    depths = {slot: depth for depth, layer in enumerate(slots) for slot in layer}
    assert sum(map(len, slots)) == len(depths) and depths.keys() >= set(range(len(feeders)))
    for route in routes:
        assert route[0] in feeders[route[-1]]
        assert all(depths[one] + 1 == depths[other] for one, other in pairwise(route))


def test_an_arrow_that_a_longer_way_implies_is_left_out():
    assert layered([set(), {0}, {0, 1}]).routes == [[0, 1], [1, 2]]
