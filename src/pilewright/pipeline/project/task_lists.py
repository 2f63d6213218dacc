"""The lines of `conf/config.yaml` and `dvc.yaml` that list a project's own tasks."""

import re
from collections.abc import Iterable

from pilewright.errors import PilewrightError

LISTS = {
    "conf/config.yaml": (r"^( *- )pile: .*\n", "{}: default"),
    "dvc.yaml": (r"^( +)pile: piles *\n", "{0}: {0}"),
}
"""The files that list the tasks: the line of the pile task in each, and a new task's entry."""


def with_tasks(file: str, text: str, names: Iterable[str]) -> str:
    """A file's text, with a line for each of some more tasks after that of the pile task."""
    line, entry = LISTS[file]
    for name in reversed(list(names)):
        text, done = re.subn(line, rf"\g<0>\g<1>{entry.format(name)}\n", text, count=1, flags=re.M)
        if not done:
            raise PilewrightError(
                f"{file} does not list the pile task as a new project's does; put that line back."
            )
    return text


def without_tasks(text: str, names: Iterable[str]) -> str:
    for name in names:
        text = re.sub(rf"^ *(- )?{name}: [\w-]+ *(#.*)?\n", "", text, count=1, flags=re.M)
    return text


def listed(file: str, text: str) -> list[str]:
    """The names of the lines that look like a new task's entry, from the pile task's line on."""
    line, entry = LISTS[file]
    if not (pile := re.search(line, text, re.M)):
        return []
    names = []
    for found in text[pile.end() :].splitlines():
        name = found.removeprefix(pile[1]).partition(":")[0]
        if not found.startswith(pile[1]) or not re.fullmatch(r"[\w-]+", name):
            break
        if found == pile[1] + entry.format(name):
            names.append(name)
    return names
