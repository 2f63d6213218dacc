import pytest

from tests.piles.made_up import checked, piles


@pytest.mark.parametrize(
    ("change", "named", "unnamed"),
    [
        ({}, True, True),
        ({"diameter_m": 0.4002}, True, False),
        ({"n_base": 40}, True, False),
        ({"length_m": 13}, False, False),
        ({"installation": "bored"}, False, False),
        ({"site_id": "Quay"}, False, False),
    ],
)
def test_what_makes_two_rows_the_same_pile(change, named, unnamed):
    for name, same in (("A", named), ("", unnamed)):
        first, second = (checked(piles(pile_id=name, **each)) for each in ({}, change))
        assert (first.identity == second.identity).item() is same


def test_checked_piles_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        checked(piles())[[0]].soil.n_base[0] = 99
