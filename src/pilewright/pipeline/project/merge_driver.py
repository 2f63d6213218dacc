"""Git's merge driver for `data.dvc`: the merged version has the changes of both sides.

DVC's own driver gives up if a side removed a table, or if both added one of the same name.
"""

import sys
from pathlib import Path

import yaml

from pilewright.errors import PilewrightError
from pilewright.pipeline.project.data_versions import Contents, NotHereError
from pilewright.pipeline.project.layout import Project
from pilewright.pipeline.project.merging import merge
from pilewright.pipeline.project.pointer import describe_folder, encode, named_version, version_of


def merge_pointers(project: Project, base: Path, ours: Path, theirs: Path) -> None:
    """Write the merge of three versions of `data.dvc` over ours, and give DVC its files."""
    contents, versions = (
        Contents(project),
        (named_version(p.read_bytes()) for p in (base, ours, theirs)),
    )
    try:
        merged = merge(contents, *(contents.listing(each) if each else {} for each in versions))
        sizes = [len(contents.read(found)) for found in merged.files.values()]
    except NotHereError as error:
        raise PilewrightError(
            f"One side's tests are not on this machine, and {error}. Abort the merge, and start "
            "it again once whoever added them has run `dvc push`."
        ) from error
    if merged.clashes:
        raise PilewrightError(
            f"Both sides changed one test of {', '.join(merged.clashes)}, differently. Abort the "
            "merge, undo your change with `pilewright data restore`, commit and merge again."
        )
    contents.keep(encode(merged.files))
    contents.give_to_dvc([*merged.files.values(), version_of(merged.files)])
    pointer = yaml.safe_load(ours.read_bytes())
    pointer["outs"][0] |= describe_folder(merged.files, sizes)
    ours.write_text(yaml.safe_dump(pointer, sort_keys=False), encoding="utf-8", newline="\n")
    print("".join(f"{note}\n" for note in merged.notes), end="", file=sys.stderr)


if __name__ == "__main__":
    *sides, pointer_path = (Path(word).resolve() for word in sys.argv[1:])
    try:
        merge_pointers(Project(pointer_path.parent), *sides)
    except PilewrightError as cause:
        # As git itself would leave it, so that no command takes one side for the merge.
        our_text, their_text = (side.read_bytes() for side in sides[1:])
        sides[1].write_bytes(
            b"<<<<<<< ours\n%s=======\n%s>>>>>>> theirs\n" % (our_text, their_text)
        )
        sys.exit(f"data.dvc cannot be merged. {cause}")
