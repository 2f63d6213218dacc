"""The record of removals and corrections, in `data.changes/`, which git carries with `data.dvc`.

Each file there says that one version of one table was taken out, and what took its place. So that
version stays out, whatever brings it back to `data/`, until `data restore` deletes the record.
The files hold only hashes, and no two have one name, so they never conflict in a merge.
"""

import json
import secrets
from pathlib import Path

from pilewright.errors import PilewrightError, require_format
from pilewright.pipeline.project.data_versions import Contents, write_whole
from pilewright.pipeline.project.git import CHANGES, allow_changes
from pilewright.pipeline.project.layout import Project
from pilewright.pipeline.project.merging import merge
from pilewright.pipeline.project.pointer import Listing, about_of, by_table
from pilewright.pipeline.project.provenance import md5

FORMAT = 1


class Changes:
    """A project's recorded removals and corrections."""

    def __init__(self, project: Project, contents: Contents) -> None:
        self._root, self._contents = project.home, contents

    def record(self, before: Listing, after: Listing) -> None:
        """Record what became of each table of `before`. Those of `after` are wanted again."""
        was, now = by_table(before), by_table(after)
        for name in sorted(was.keys() | now.keys()):
            old, new = was.get(name, {}), now.get(name, {})
            if old.get(name) == new.get(name):
                continue
            for path in self._records(name, new):
                path.unlink()
            if name in old:
                allow_changes(self._root)
                said = {"format": FORMAT, "table": new.get(name), "about": new.get(about_of(name))}
                path = self._root / CHANGES / f"{_key(name, old)}-{secrets.token_hex(4)}.json"
                write_whole(path, json.dumps(said).encode() + b"\n")

    def applied(self, files: Listing) -> Listing:
        """Some files as the recorded changes leave them."""
        result: Listing = {}
        for name, table in by_table(files).items():
            passed = []
            while table not in passed and (paths := self._records(name, table)):
                passed.append(table)
                table = self._successor(name, table, paths)
            result |= table
        return result

    def _successor(self, name: str, table: Listing, paths: list[Path]) -> Listing:
        """What took a table's place. If several people changed it, that has all their changes."""
        result, *others = (_read(name, path) for path in paths)
        for other in others:
            result = merge(self._contents, table, result, other, prefer="ours").files
        return result

    def _records(self, name: str, table: Listing) -> list[Path]:
        if name not in table:
            return []
        return sorted((self._root / CHANGES).glob(f"{_key(name, table)}-*.json"))


def _key(name: str, table: Listing) -> str:
    return md5(f"{name} {table[name]}".encode())


def _read(name: str, path: Path) -> Listing:
    try:
        said = json.loads(path.read_bytes())
        version, files = said["format"], {name: said["table"], about_of(name): said["about"]}
    except (ValueError, LookupError, TypeError):
        raise PilewrightError(f"{path} cannot be read; restore it from git.") from None
    require_format(version, FORMAT, str(path))
    return {file: found for file, found in files.items() if found}
