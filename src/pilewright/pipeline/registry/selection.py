"""Find the runs that a command's words name."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from pilewright.errors import InputError
from pilewright.studies.kinds import tasks
from pilewright.tracking import registry
from pilewright.tracking.names import Version
from pilewright.tracking.store import Store


def select_versions(store: Store, words: Sequence[str], default: Sequence[str]) -> list[Version]:
    """The versions that a command's words name. A task's name says whose the next ones are.

    A task with no such word after it stands for its `default` ones.
    """
    known = [version for task in tasks() for version in registry.versions(store, task)]
    among, selected = list(tasks()), []
    for word in _with_defaults(words, default):
        if word in tasks():
            among = [word]
            continue
        found = [version for version in known if version.task in among and version.answers_to(word)]
        if not found:
            raise InputError(
                f"The store at {store.address} has no {' or '.join(among)} version or run "
                f"{word!r}; `pilewright history TASK` lists those that it has."
            )
        if len(found) > 1:
            raise InputError(
                f"{word!r} could be {' or '.join(map(str, found))}; put the task before it."
            )
        selected.append(found[0])
    return selected


def _with_defaults(words: Sequence[str], default: Sequence[str]) -> Iterator[str]:
    for word, following in zip_longest(words, words[1:]):
        yield word
        if word in tasks() and following in (*tasks(), None):
            yield from default
