"""A project's `data/` folder: kept in step with `data.dvc`, and with a copy of all it has held.

DVC rewrites `data.dvc` from whatever `data/` holds, and does not record which version the folder
came from. So it cannot tell a user's edit from a folder that a pull or a branch has left behind.
`.pilewright/data.json` records that base, and a three-way merge then keeps both kinds of change.
"""

import json
import os
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime

from filelock import FileLock

from pilewright.errors import PilewrightError, require_format
from pilewright.pipeline.project.data_versions import Contents, NotHereError, write_whole
from pilewright.pipeline.project.git import committed, git, set_merge_drivers
from pilewright.pipeline.project.layout import Project
from pilewright.pipeline.project.merging import merge
from pilewright.pipeline.project.pointer import (
    Listing,
    bundled_listing,
    by_table,
    encode,
    named_version,
    only_tables,
    read_pointer,
    version_of,
    without_tables,
)

FORMAT = 1


@dataclass(frozen=True)
class TableVersion:
    files: Listing
    first_seen: str
    turn: int = 0
    """Highest for the version that was in `data/` last."""


@dataclass
class _Memory:
    """What Pilewright knew when it last looked at `data/`."""

    base: Listing = field(default_factory=dict)
    """The version that the folder came from."""
    seen: Listing = field(default_factory=dict)
    """What it held: the base, with the user's changes."""
    head: str = ""
    """The version that git's HEAD named."""
    reflog: list[str] = field(default_factory=list)
    tables: dict[str, list[TableVersion]] = field(default_factory=dict)
    """Every version of every table, oldest first."""
    format: int = FORMAT


class DataFolder:
    """`data/`, for one command at a time. `files` is what it holds now."""

    def __init__(self, project: Project) -> None:
        self.project, self.contents = project, Contents(project)
        self._path, self._memory_file = project.root / "data", project.state / "data.json"
        self._memory = self._recall()
        self.files = self.contents.keep_folder(self._path)

    @classmethod
    @contextmanager
    def locked(cls, project: Project) -> Iterator["DataFolder"]:
        project.state.mkdir(exist_ok=True)
        with FileLock(project.state / "data.lock"):
            yield cls(project)

    @classmethod
    @contextmanager
    def in_step(cls, project: Project) -> Iterator["DataFolder"]:
        """The folder, with all the changes that `data.dvc` has had."""
        with cls.locked(project) as folder:
            set_merge_drivers(project.home)
            folder._catch_up()
            yield folder

    def history(self) -> dict[str, list[TableVersion]]:
        """Every version that each table has had here, oldest first."""
        bundled = by_table(bundled_listing())
        return {name: [TableVersion(bundled[name], "")] for name in bundled} | self._memory.tables

    def by_recency(self, table: str) -> list[Listing]:
        """A table's versions, starting with the one that was in `data/` last."""
        versions = self.history().get(table, [])
        return [each.files for each in sorted(versions, key=lambda each: -each.turn)]

    def latest(self, table: str) -> Listing:
        return self.by_recency(table)[0]

    def change(self, files: Listing) -> None:
        """Make the folder hold these files, as the user's own change."""
        self._write(files)
        self._remember(self._memory.base, files)

    def is_behind(self) -> bool:
        try:
            base, target = self._base_and_target()
        except NotHereError:
            return True
        return any(self.files.get(name) != target.get(name) for name in _changed(base, target))

    def _catch_up(self) -> None:
        try:
            if not self.project.root.samefile(self.project.home):  # `dvc exp run --temp`
                version = read_pointer(self.project.root / "data.dvc")
                self._write(self.files or self.contents.listing(version))
                return
            self._redo_changes()
            base, target = self._base_and_target()
            by_hand = _changed(self._memory.seen, self.files)
            merged = merge(self.contents, base, self.files, target, unsure=by_hand)
            # To move one's own table away is the way to take the other in a clash.
            clashes = [name for name in merged.clashes if name in self.files]
            files = merged.files | only_tables(target, set(merged.clashes) - set(clashes))
            before = self.files
            self._write(files | only_tables(before, clashes))
        except NotHereError as error:
            raise PilewrightError(
                f"data.dvc names tests that are not on this machine, and {error}. Whoever added "
                "them must `dvc push`; then run this again, or `dvc pull`. Nothing was changed."
            ) from error
        self._tell(before, [note.text for note in merged.notes])
        self._note_versions(before)
        self._remember(
            without_tables(target, clashes) | only_tables(base, clashes),
            without_tables(self.files, clashes) | only_tables(self._memory.seen, clashes),
        )
        if clashes:
            raise PilewrightError(
                f"{_names(clashes)} changed both here and in data.dvc. To take the version of "
                "data.dvc, move yours out of data/; to keep yours instead, run `dvc add data`. "
                "Then run this again."
            )

    def _redo_changes(self) -> None:
        """Remove or correct again what `dvc pull` put back before DVC had recorded the change."""
        base, seen, now = map(by_table, (self._memory.base, self._memory.seen, self.files))
        undone = [
            n
            for n in base
            if n in now and base[n].get(n) == now[n].get(n) != seen.get(n, {}).get(n)
        ]
        if undone and not self.contents.is_recorded(version_of(self._memory.seen)):
            self._write(without_tables(self.files, undone) | only_tables(self._memory.seen, undone))
            print(
                f"Your change to {_names(undone)} was undone, and is made again.", file=sys.stderr
            )

    def _base_and_target(self) -> tuple[Listing, Listing]:
        """The version that the folder came from, and the one that it should follow."""
        version, head = read_pointer(self.project.root / "data.dvc"), self._head()
        if "DVC_EXP_BASELINE_REV" in os.environ and head not in ("", self._memory.head):
            version = head  # `dvc exp run` has already rewritten data.dvc from the folder
        if version in ("", version_of(self.files)):
            return self.files, self.files
        target = self.contents.listing(version)
        if not self._path.is_dir():
            return {}, target

        # Since the last look, DVC may have checked out any version that git has passed through.
        base, seen, files = self._memory.base, self._memory.seen, self.files
        passed = [target, *self._passed_versions(besides=version)]
        if seen in passed:
            base = seen
        # In a tie, a version that no commit names is this user's own `dvc add`.
        candidates = [seen, *passed] if version == head else [*passed[:1], seen, *passed]
        nearest = min(candidates, key=lambda each: len(_changed(each, files)))
        if nearest == seen:
            return base, target
        # A file that is as it was, though that version changes it, was not checked out.
        stale = _changed(nearest, files) - _changed(seen, files)
        base = {n: base[n] for n in stale if n in base}
        return {n: found for n, found in nearest.items() if n not in stale} | base, target

    def _passed_versions(self, besides: str) -> Iterator[Listing]:
        moves = Counter(self._reflog()) - Counter(self._memory.reflog)
        commits = dict.fromkeys(move.split()[0] for move in moves)
        for version in dict.fromkeys(map(self._head, commits)):
            if version not in ("", besides):
                with suppress(NotHereError):  # then it was never checked out
                    yield self.contents.listing(version, remote=False)

    def _head(self, commit: str = "HEAD") -> str:
        return named_version(committed(self.project.root, commit, "data.dvc"))

    def _reflog(self) -> list[str]:
        """The latest commits that git checked out or stashed, each with the time."""
        words = "log", "--walk-reflogs", "--max-count=200", "--date=unix", "--format=%H %gd"
        logs = (git(self.project.root, *words, ref, "--") for ref in ("HEAD", "refs/stash"))
        return b"".join(logs).decode().splitlines()

    def _write(self, files: Listing) -> None:
        """All or nothing: every file is at hand before one is written, and a failure is undone."""
        names = sorted(_changed(self.files, files), key=lambda name: (name in files, name))
        for name in set(names) & set(files):
            self.contents.read(files[name])
        done = []
        try:
            for name in names:
                self._put(name, files.get(name))
                done.append(name)
        except BaseException:
            for name in reversed(done):
                self._put(name, self.files.get(name))
            raise
        self.files = files

    def _put(self, name: str, found: str | None) -> None:
        if found:
            write_whole(self._path / name, self.contents.read(found))
        else:
            (self._path / name).unlink()

    def _tell(self, before: Listing, lines: list[str]) -> None:
        was, now = by_table(before), by_table(self.files)
        new = [name for name in now if now[name] != was.get(name)]
        if new and (before or self._memory.seen):
            lines.insert(0, f"Brought in step with data.dvc: {_names(new)}.")
        if gone := sorted({*was, *by_table(self._memory.seen)} - {*now}):
            remedy = "`pilewright data restore` brings a table back"
            lines.append(f"No longer in the project: {_names(gone)}. {remedy}.")
        # As when `dvc exp apply` or `dvc checkout` undoes a correction.
        seen = by_table(self._memory.seen)
        for name in sorted(now.keys() - set(new)):
            earlier = [version.files for version in self._memory.tables.get(name, [])]
            if now[name] != seen.get(name) and now[name] in earlier:
                remedy = "`pilewright data list` shows its versions, given its name"
                lines.append(f"data/{name} is back as it once was. {remedy}.")
        print("".join(f"{line}\n" for line in lines), end="", file=sys.stderr)

    def _recall(self) -> _Memory:
        if not self._memory_file.exists():
            return _Memory()
        stored = json.loads(self._memory_file.read_bytes())
        require_format(stored.get("format"), FORMAT, str(self._memory_file))
        tables = {n: [TableVersion(**v) for v in each] for n, each in stored["tables"].items()}
        return _Memory(**stored | {"tables": tables})

    def _note_versions(self, files: Listing) -> None:
        now = datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
        for name, table in by_table(files).items():
            versions = self._memory.tables.setdefault(name, [])
            if table not in [version.files for version in versions]:
                versions.append(TableVersion(table, now))
            turn = max(version.turn for version in versions) + 1
            versions[:] = [replace(v, turn=turn) if v.files == table else v for v in versions]

    def _remember(self, base: Listing, seen: Listing) -> None:
        self._note_versions(self.files)
        self.contents.keep(encode(self.files))
        self._memory = _Memory(base, seen, self._head(), self._reflog(), self._memory.tables)
        write_whole(self._memory_file, json.dumps(asdict(self._memory), indent=1).encode())


def _changed(one: Listing, other: Listing) -> set[str]:
    return {name for name, _ in one.items() ^ other.items()}


def _names(tables: Collection[str]) -> str:
    return ", ".join(f"data/{name}" for name in tables)
