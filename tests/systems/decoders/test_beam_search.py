import itertools

from hypothesis import given
from hypothesis import strategies as st

from rallyflow.events.beam_search import beam_search


def alternate(last, gains):
    yield None, last, 0.0
    for label, gain in zip("BH", gains, strict=True):
        if label != last:
            yield label, label, gain


def total(chosen):
    return sum(gains["BH".index(label)] for gains, label in chosen)


def alternates(chosen):
    return all(first != second for (_, first), (_, second) in itertools.pairwise(chosen))


@given(st.lists(st.tuples(st.integers(-5, 5), st.integers(-5, 5)), max_size=6))
def test_the_beam_finds_what_trying_every_path_finds(items):
    paths = (
        [(gains, label) for gains, label in zip(items, labels, strict=True) if label]
        for labels in itertools.product([None, "B", "H"], repeat=len(items))
    )
    chosen = beam_search(items, None, alternate)
    assert alternates(chosen)
    assert total(chosen) == max(total(path) for path in paths if alternates(path))
