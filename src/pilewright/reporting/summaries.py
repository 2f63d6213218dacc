"""Which module words each kind of design. Each has `tables` and `remarks`."""

from types import ModuleType

from pilewright.anchors.field.design import FieldAnchorDesign
from pilewright.reporting import anchor_summary, field_anchor_summary, pile_summary, table_summary
from pilewright.studies.design import Design
from pilewright.tables.design import TableDesign


def summary_of(design: Design) -> ModuleType:
    if isinstance(design, TableDesign):
        return table_summary
    if isinstance(design, FieldAnchorDesign):
        return field_anchor_summary
    return pile_summary if design.model.card.task == "pile" else anchor_summary
