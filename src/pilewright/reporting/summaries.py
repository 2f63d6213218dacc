"""Which module words each kind of design. Each has `tables`, `schedule` and `remarks`."""

from types import ModuleType

from pilewright.anchors.field.design import FieldAnchorDesign
from pilewright.reporting import anchor_summary, field_anchor_summary, pile_summary
from pilewright.studies.design import Design


def summary_of(design: Design) -> ModuleType:
    if isinstance(design, FieldAnchorDesign):
        return field_anchor_summary
    return pile_summary if design.model.card.task == "pile" else anchor_summary
