"""The grapheme cluster rules of Unicode Standard Annex 29, as a state transition table."""

from kugiri.text.constants import GraphemeProperty

# A state is the last character's property, or one of these.
IN_EMOJI = len(GraphemeProperty)
AFTER_EMOJI_JOINER = IN_EMOJI + 1
AFTER_FLAG = IN_EMOJI + 2
IN_LINKED_EMOJI = IN_EMOJI + 3
AFTER_LINKED_EMOJI_JOINER = IN_EMOJI + 4
STATE_COUNT = AFTER_LINKED_EMOJI_JOINER + 1
# A table entry is the next state, plus this if the character continues the cluster.
CONTINUES = 32
# The number of rows and of columns in the table.
TABLE_SIZE = 32

HANGUL_SUCCESSORS: dict[int, tuple[GraphemeProperty, ...]] = {
    GraphemeProperty.HANGUL_L: (
        GraphemeProperty.HANGUL_L,
        GraphemeProperty.HANGUL_V,
        GraphemeProperty.HANGUL_LV,
        GraphemeProperty.HANGUL_LVT,
    ),
    GraphemeProperty.HANGUL_V: (GraphemeProperty.HANGUL_V, GraphemeProperty.HANGUL_T),
    GraphemeProperty.HANGUL_LV: (GraphemeProperty.HANGUL_V, GraphemeProperty.HANGUL_T),
    GraphemeProperty.HANGUL_T: (GraphemeProperty.HANGUL_T,),
    GraphemeProperty.HANGUL_LVT: (GraphemeProperty.HANGUL_T,),
}


def compute_transition(state: int, next_property: GraphemeProperty) -> int:
    """Return the table entry for a character with `next_property` in `state`."""
    if state in (GraphemeProperty.SPACE, GraphemeProperty.CONTROL) or next_property in (
        GraphemeProperty.SPACE,
        GraphemeProperty.CONTROL,
    ):
        return next_property
    is_linked = state in (
        GraphemeProperty.LINKER,
        GraphemeProperty.BASE_LINKER,
        IN_LINKED_EMOJI,
        AFTER_LINKED_EMOJI_JOINER,
    )
    if next_property > GraphemeProperty.SPACING_MARK and state in (
        GraphemeProperty.PICTOGRAPH,
        IN_EMOJI,
        IN_LINKED_EMOJI,
    ):
        if next_property == GraphemeProperty.LINKER or (is_linked and next_property != GraphemeProperty.NON_JOINER):
            return CONTINUES | (
                AFTER_LINKED_EMOJI_JOINER if next_property == GraphemeProperty.JOINER else IN_LINKED_EMOJI
            )
        return CONTINUES | (AFTER_EMOJI_JOINER if next_property == GraphemeProperty.JOINER else IN_EMOJI)
    if is_linked and next_property in (GraphemeProperty.EXTEND, GraphemeProperty.JOINER):
        return CONTINUES | GraphemeProperty.LINKER
    if state == next_property == GraphemeProperty.REGIONAL_INDICATOR:
        return CONTINUES | AFTER_FLAG
    continues = (
        next_property >= GraphemeProperty.SPACING_MARK
        or state == GraphemeProperty.PREPEND
        or next_property in HANGUL_SUCCESSORS.get(state, ())
        or (is_linked and next_property == GraphemeProperty.CONSONANT)
        or (state in (AFTER_EMOJI_JOINER, AFTER_LINKED_EMOJI_JOINER) and next_property == GraphemeProperty.PICTOGRAPH)
    )
    return CONTINUES | next_property if continues else next_property


def build_transition_table() -> bytes:
    """Return the uint8 table [state, grapheme property], padded with zeros."""
    table = bytearray(TABLE_SIZE * TABLE_SIZE)
    for state in range(STATE_COUNT):
        for next_property in GraphemeProperty:
            table[state * TABLE_SIZE + next_property] = compute_transition(state, next_property)
    return bytes(table)
