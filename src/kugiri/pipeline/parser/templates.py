"""The parser's feature templates. "d." is the dependent, "h." a candidate head, and a bare name describes the arc.

Model files store and hash the text of each template, so the feature names cannot change.
"""

# In the order of the fields of the `NodeFeatures` struct. A clause is the text between two punctuation marks.
NODE_FEATURE_NAMES = (
    *("word", "first", "last", "pos", "tag", "cluster", "listed"),  # as in `TOKEN_FEATURE_NAMES`
    "key",  # the lexical tag: the word itself if it is closed-class, and otherwise its tag
    "shape",
    *("before", "after", "before2", "after2"),  # the UPOS of the tokens at -1, +1, -2 and +2
    *("word_before", "word_after", "key_before", "key_after"),  # the word and the lexical tag at -1 and +1
    "tail",  # the last of the function words that follow directly
    "tails",  # all closed-class words that follow directly
    "lead",  # the nearest preceding closed-class word or verb
    "opener",  # the first word of the clause
    "closer",  # the clause's final closed-class word and punctuation mark
    "place",  # whether the token starts or ends its clause, and the clause's position in the sentence
    "verbs_after",  # the numbers of verbs and of phrases that follow
    # The rest describe the previous stage's tree.
    "relation",
    "parent",  # the head's UPOS and direction
    "parent_word",
    "marker",  # the token's adpositions
    *("lefts", "rights"),  # the sets of relations of its left and right children
    *("opening", "closing"),  # the first and the last lexical tag of its subtree
    "ending",  # the last two lexical tags of its subtree
    *("left_of", "right_of"),  # the lexical tags next to its subtree
    "size",  # the length of its subtree
)
# In the order of the fields of the `ArcFeatures` struct.
ARC_FEATURE_NAMES = (
    "side",  # the direction of the arc
    "distance",
    *("verbs", "pauses"),  # the numbers of verbs and of punctuation marks between head and dependent
    "kinds",  # whether nominals, adpositions, particles and conjunctions are between them
    "same_pos",  # whether a token between them has the UPOS of either
    "same_tail",  # whether a token between them has the dependent's last function word
    "brackets",  # the difference in bracket depth
    "alike",  # whether the two have the same tag, last character, cluster and shape
    "phrases",  # the number of phrases between them
    # The rest describe the previous stage's output.
    *("rank", "belief"),  # the rank and the log odds of this head
    "chosen",  # whether the arc is in the tree
    "kin",  # whether the head is the dependent's child, descendant, sibling or grandparent
    "crossings",  # the number of arcs that this one would cross
    *("inner", "inner_word"),  # the head's nearest child between the two
    "outer",  # the head's nearest child beyond the dependent
    "taken",  # whether another child of the head has the dependent's relation or adpositions
    "touching",  # whether the two subtrees are adjacent
    "steps",  # the number of arcs from the token next to the dependent's subtree up to the head
    "rivals",  # the number of the head's children between the two
    "gap",  # the lexical tag of the token next to the dependent's subtree
    "twins",  # how similar the two subtrees are, as evidence of coordination
)
ARC_CONTEXT_FEATURE_NAMES = (
    *(f"d.{name}" for name in NODE_FEATURE_NAMES),
    *(f"h.{name}" for name in NODE_FEATURE_NAMES),
    *ARC_FEATURE_NAMES,
)

COARSE_ARC_TEMPLATES = """
    d.key+h.key+distance d.pos+h.pos+verbs+pauses d.key+d.key_after+h.pos+phrases d.tails+h.tails+h.pos+side
    d.before+d.pos+h.pos+h.after d.pos+d.after+h.before+h.pos d.word+h.pos+same_pos d.pos+h.word+side
    d.pos+d.lead+h.pos+kinds d.pos+h.key_before+h.key_after+side d.pos+h.place+h.pos+brackets
    d.tail+h.tag+verbs+h.verbs_after
""".split()
COARSE_RELATION_TEMPLATES = """
    d.word+side d.key+h.key+side d.pos+h.pos+distance d.pos+d.tails d.pos+d.lead+h.pos d.pos+d.key_after+side
    d.pos+h.word+side d.pos+h.pos+pauses+kinds d.tag+d.key_before
""".split()

FINE_ARC_TEMPLATES = """
    belief+d.pos rank+chosen+h.pos d.tag+h.tag+distance d.pos+h.pos+verbs+pauses d.pos+h.pos+kinds+same_pos
    d.word+h.word+side d.word+h.tag+side d.tag+h.word+side d.word+distance h.word+distance
    d.last+h.pos+side d.pos+h.last+side d.last+h.last+side d.cluster+h.cluster+side d.cluster+h.pos+side
    d.pos+h.cluster+side d.listed+h.listed+side d.pos+h.first+side
    d.before+d.pos+h.before+h.pos d.pos+d.after+h.pos+h.after d.before+d.pos+h.pos+h.after
    d.pos+d.after+h.before+h.pos d.key+d.key_after+h.pos+side d.key_before+d.key+h.pos+side
    d.pos+h.key+h.key_after+side d.pos+h.key_before+h.key+side d.pos+d.word_before+h.pos+side
    d.pos+d.word_after+h.pos+side d.pos+h.word_before+h.pos+side d.pos+h.word_after+h.pos+side
    d.pos+h.pos+h.after+h.after2 d.pos+d.after+d.after2+distance d.before2+d.before+d.pos+distance
    d.tails+h.tails+side d.tails+h.tag+phrases d.tail+h.word+side d.word+d.tail+h.pos+verbs d.tail+same_tail+pauses
    d.tails+h.verbs_after+h.pos+verbs d.lead+d.pos+h.word+side d.lead+h.lead+h.pos+side d.pos+h.pos+alike+d.tails
    d.pos+h.pos+d.opener+pauses d.pos+h.pos+h.opener+pauses d.pos+h.pos+d.closer+pauses d.pos+h.pos+h.closer+pauses
    d.pos+h.pos+d.place+side d.pos+h.pos+h.place+pauses d.pos+brackets+pauses
    crossings+kin+side d.pos+h.pos+kin+d.relation d.relation+h.relation+h.parent+side d.pos+h.pos+h.parent+side
    d.word+h.relation+side d.pos+h.pos+inner+side d.pos+h.pos+outer+side d.word+inner+side d.relation+inner_word+h.pos
    d.relation+taken+h.pos+side d.pos+touching+steps+h.pos d.marker+h.word+side d.marker+d.word+h.pos+side
    d.ending+h.ending+side d.ending+h.pos+steps+pauses d.closing+h.relation+h.marker+side d.closing+h.lefts+h.pos
    d.pos+h.pos+h.lefts+side d.pos+h.pos+h.rights+side d.lefts+d.pos+h.pos+side d.rights+d.pos+h.pos+side
    d.opening+d.pos+h.pos+side d.left_of+d.pos+h.pos+side d.right_of+d.pos+h.pos+side d.pos+h.left_of+h.right_of+side
    d.pos+h.pos+twins+gap d.pos+d.size+rivals+h.pos d.key+h.parent_word+side d.closing+inner+h.pos+rivals
""".split()
FINE_RELATION_TEMPLATES = """
    d.word+side h.word+side d.key+h.key+side d.pos+h.pos+distance d.pos+h.pos+pauses+kinds d.last+side h.last+side
    d.cluster+side h.cluster+side d.listed+h.pos d.pos+d.tails d.tail+h.tails d.pos+d.lead+h.pos
    d.pos+d.key_after+side d.tag+d.key_before d.pos+h.key_before+side d.pos+h.key_after+side d.word_before d.word_after
    d.relation+chosen d.marker+h.pos+side d.marker+d.word d.marker+h.word d.pos+d.lefts+side d.pos+d.rights+side
    d.pos+h.lefts+side d.pos+h.rights+side d.pos+h.relation+side d.pos+inner+side d.pos+outer+side
    d.relation+taken d.ending+h.pos d.opening+d.pos+side d.left_of+d.pos+side d.right_of+d.pos+side d.pos+alike
""".split()
