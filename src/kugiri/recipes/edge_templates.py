"""The feature templates of new edge models. `edge_features` describes each feature."""

TYPES = "s.type+t.type"
PRUNER_TEMPLATES = f"""
    {TYPES}+distance {TYPES}+actions+sentences {TYPES}+like_target+way {TYPES}+match+way {TYPES}+s.place+way
    {TYPES}+t.seen+way {TYPES}+actions+s.marker {TYPES}+t.key+way {TYPES}+s.key+way {TYPES}+clauses
""".split()
BASE_TEMPLATES = f"""
    {TYPES}+way {TYPES}+distance {TYPES}+sentences {TYPES}+clauses {TYPES}+actions {TYPES}+steps+way
    {TYPES}+like_target+way
    {TYPES}+like_source+way {TYPES}+match+way {TYPES}+s.place+way {TYPES}+t.place+way
    {TYPES}+flow+way {TYPES}+t.seen+way
    {TYPES}+actions+sentences {TYPES}+actions+s.marker {TYPES}+actions+t.marker {TYPES}+actions+s.place
    {TYPES}+actions+t.place
    {TYPES}+actions+s.key {TYPES}+actions+t.key {TYPES}+s.key+way {TYPES}+t.key+way {TYPES}+s.text+way
    {TYPES}+t.text+way
    {TYPES}+distance+s.right {TYPES}+distance+s.left {TYPES}+distance+t.left {TYPES}+distance+t.right
    {TYPES}+distance+s.type1 {TYPES}+distance+s.type-1 {TYPES}+actions+t.type1 {TYPES}+actions+t.type-1
    {TYPES}+actions+s.before {TYPES}+actions+s.after {TYPES}+actions+t.before {TYPES}+actions+t.after
    {TYPES}+s.before2+way {TYPES}+s.after2+way
    {TYPES}+actions+s.tag {TYPES}+actions+t.tag {TYPES}+s.cluster+way {TYPES}+t.cluster+way {TYPES}+s.last+way
    {TYPES}+t.last+way {TYPES}+t.first+way
    s.key+t.key+way s.type+s.marker+t.key+way s.key+s.marker+t.type+way s.type+t.key+t.after+way
    s.type+t.key+t.type1+way s.type+t.key+t.type-1+way
    s.type+t.key+t.key1+way s.type+t.key+t.key-1+way s.type+t.key+t.place+way s.type+t.key+t.right+way
    s.type+t.key+t.left+way
    s.key+t.type+sentences s.key+t.type+s.place+way s.type+s.action1+t.type+actions s.type+s.action-1+t.type+actions
    s.type+t.action-1+t.type+way
    s.type+t.action1+t.type+way s.tag+t.tag+distance s.marker+t.marker+s.type+way
    s.right+s.type1+s.type+distance
    s.left+s.type-1+s.type+actions s.place+t.place+actions+sentences s.key1+t.key+s.type+way s.key-1+t.key+s.type+way
""".split()
# For the later stages, which also see the tree of the previous stage.
TREE_TEMPLATES = f"""
    {TYPES}+was+way {TYPES}+was+s.label {TYPES}+others+way {TYPES}+others+actions {TYPES}+s.inputs+way
    {TYPES}+neighbour+way {TYPES}+flow+earlier
    {TYPES}+flow+others {TYPES}+flow+actions {TYPES}+flow+s.place {TYPES}+flow+t.label {TYPES}+flow+was
    {TYPES}+t.label+way {TYPES}+t.child+way {TYPES}+s.child+way
    {TYPES}+t.child_type+actions {TYPES}+s.child_type+actions {TYPES}+neighbour+s.left {TYPES}+neighbour+s.right
    {TYPES}+t.head_key+way {TYPES}+t.head_type+actions
    s.type+t.key+others+way s.key+t.type+others+way s.type+s.marker+others+way s.inputs+others+actions+t.type
    s.child+t.key+way s.child+t.child+way
    flow+earlier+others+s.place flow+earlier+s.key+t.type flow+earlier+s.label+s.head_type flow+t.key+s.type+way
    was+others+s.type+t.key t.seen+flow+others+t.type
""".split()
