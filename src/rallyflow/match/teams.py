"""The names of a clip's players, as a user types them."""

import re

Teams = tuple[tuple[str, ...], tuple[str, ...]]
"""The names of the one or two players who begin at the near end, and of those who begin at the far end."""
MAX_NAME = 100


def parse_teams(text: str) -> Teams:
    """Parse the players' names of both ends from text such as `Ana v Bea` or `Ana & Cy v Bea & Di`."""
    text = " ".join(text.split())
    # A capital V may be an initial, so it parts the teams only where nothing else does.
    splits = (re.split(pattern, text) for pattern in (r" (?:v|(?i:vs|versus))\.? ", r" V "))
    sides = next((sides for sides in splits if len(sides) == 2), [])
    teams = [tuple(name.strip() for name in re.split(r"[&/+]| and ", side)) for side in sides]
    names = [name for team in teams for name in team]
    if not teams or not all(names) or len(teams[0]) != len(teams[1]) or len(names) > 4:
        raise ValueError("write those who begin at the near end first, like Ana v Bea, or Ana & Cy v Bea & Di")
    if len({name.casefold() for name in names}) < len(names):
        raise ValueError("two players have one name. Add an initial to tell them apart")
    if max(map(len, names)) > MAX_NAME:
        raise ValueError(f"a name has at most {MAX_NAME} letters. Shorten it")
    return teams[0], teams[1]
