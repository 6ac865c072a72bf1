"""Rules that undo English inflection, given a word's Penn Treebank tag."""

import re


def parse_forms(table: str) -> dict[str, str]:
    """Return the lemma of each form, from whitespace-separated groups such as "swim:swam:swum"."""
    groups = (group.split(":") for group in table.split())
    return {form: lemma for lemma, *forms in groups for form in forms}


IRREGULAR_VERBS = parse_forms(
    """
    be:been have:had:has arise:arose:arisen
    awake:awoke:awoken bear:bore:borne beat:beaten become:became begin:began:begun bend:bent
    bid:bade:bidden bind:bound bite:bit:bitten bleed:bled blow:blew:blown break:broke:broken breed:bred bring:brought
    build:built burn:burnt buy:bought catch:caught choose:chose:chosen cling:clung come:came creep:crept deal:dealt
    dig:dug dive:dove do:did:done:does draw:drew:drawn dream:dreamt drink:drank:drunk drive:drove:driven dwell:dwelt
    eat:ate:eaten fall:fell:fallen feed:fed feel:felt fight:fought find:found flee:fled fling:flung fly:flew:flown
    forsake:forsook:forsaken freeze:froze:frozen get:got:gotten give:gave:given go:went:gone:goes grind:ground
    grow:grew:grown hang:hung hear:heard hew:hewn hide:hid:hidden hold:held keep:kept kneel:knelt know:knew:known
    lay:laid lead:led lean:leant leap:leapt learn:learnt leave:left lend:lent lie:lay:lain light:lit lose:lost
    make:made mean:meant meet:met mow:mown pay:paid plead:pled prove:proven ride:rode:ridden ring:rang:rung
    rise:rose:risen run:ran say:said see:saw:seen seek:sought sell:sold send:sent sew:sewn shake:shook:shaken
    shave:shaven shear:shorn shine:shone shoot:shot show:shown shrink:shrank:shrunk sing:sang:sung sink:sank:sunk
    sit:sat slay:slew:slain sleep:slept slide:slid sling:slung slink:slunk smell:smelt smite:smote:smitten sneak:snuck
    sow:sown speak:spoke:spoken speed:sped spell:spelt spend:spent spill:spilt spin:spun spit:spat spoil:spoilt
    spring:sprang:sprung stand:stood steal:stole:stolen stick:stuck sting:stung stink:stank:stunk strew:strewn
    stride:strode strike:struck:stricken string:strung strive:strove:striven swear:swore:sworn sweep:swept
    swell:swollen swim:swam:swum swing:swung take:took:taken teach:taught tear:tore:torn tell:told think:thought
    throw:threw:thrown tread:trod:trodden wake:woke:woken wear:wore:worn weave:wove:woven weep:wept win:won wind:wound
    wring:wrung write:wrote:written
    """
)
IRREGULAR_NOUNS = parse_forms(
    """
    foot:feet tooth:teeth goose:geese mouse:mice louse:lice ox:oxen child:children die:dice quiz:quizzes
    cactus:cacti fungus:fungi nucleus:nuclei radius:radii stimulus:stimuli alumnus:alumni syllabus:syllabi locus:loci
    focus:foci octopus:octopi corpus:corpora genus:genera bacterium:bacteria curriculum:curricula stratum:strata
    memorandum:memoranda millennium:millennia spectrum:spectra symposium:symposia criterion:criteria
    phenomenon:phenomena automaton:automata index:indices matrix:matrices vertex:vertices appendix:appendices
    vortex:vortices axis:axes crisis:crises oasis:oases diagnosis:diagnoses prognosis:prognoses synopsis:synopses
    series:series species:species clothes:clothes scissors:scissors trousers:trousers jeans:jeans
    headquarters:headquarters whereabouts:whereabouts economics:economics physics:physics mathematics:mathematics
    """
)
# Irregular forms that are also other words, so only a tag shows that they are inflected.
AMBIGUOUS_FORMS = frozenset(
    """
    bore bound bit broke dove drunk fell felt found ground lay left lent lit rose rung saw shot slew smelt spat spelt
    spoke stole thought won wound dice bent fed met sat led hung stuck
    """.split()
)
VERB_PREFIXES = ("", *"re re- un mis out over under with for fore up be inter pre".split())

# Each rule replaces the end of a word. The first that matches applies.
SUFFIX_S_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (
            "^(.|mov|cook|brown|zomb|calor|self|rook|smooth|hood|prair|hipp|newb|vegg|good|gen|pix|unt|budg|kidd|pink|goal|sort|lass)ies$",
            r"\1ie",
        ),
        ("ies$", "y"),
        (r"((?:^|[^eo])ache|niche|clich[eé]|quiche|avalanche|mousse|shoe|canoe|\b[thfwd]oe|oboe|aloe)s$", r"\1"),
        ("(?<=[^aeoif]us)(?<!.abus)(?<!^abus)(?<!cus)(?<!mus)(?<!isus)(?<!^us)es$", ""),
        (r"(ss|x|zz|tz|[cs]h|o|\bgas|[bl]ias|canvas|atlas|\blens|iris|[or]cus|ius)es$", r"\1"),
        ("(?<![siu])s$|(?<=[aenr]u)(?<!viru)(?<!oru)(?<!bonu)s$|(?<=[djklqwx]i)s$", ""),
    )
]
PLURAL_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(kni|wi|\bli)ves$", r"\1fe"),
        ("(el|[ch]al|wol|lea|loa|thie|shea|hoo|[cwh]ar(?<!char))ves$", r"\1f"),
        ("(the|ly)ses$", r"\1sis"),
        ("men$", "man"),
        ("(?<=[lnrv]a)e$", ""),
    )
] + SUFFIX_S_RULES
# A stem that lost an "e" before -ed, -ing, -er or -est.
DROPPED_E = re.compile(
    r"""(?:
    ^[^aeiou]*(?:qu)?[aeiouy][^aeiouwxy]  # tape: "tap" would have doubled its consonant
    | [cuv] | [^z]z(?<!tz) | [^s]s(?<!focus)(?<!bias)(?<!canvas)  # dance, argue, save, amaze, cause
    | [^aeiourwl]l | [^aeiour]r | [^ng]g  # handle, centre, judge
    | (?:ch|rr|str|[^a-z]r|^r)ang | (?:[eu]|[hrf]i|spo)ng(?<!ring)(?<!young) | (?:cr|fr)ing  # change, plunge, cringe
    | [^aeo]at | creat  # debate, but not treat or float
    # A long vowel in the last syllable: decide, compare, secure, provoke.
    | (?:[^aeiou]|qu|gu)(?:i[bdklmnpr]|a[bdkmpr]|u[bdkmnprt]|o[bdk]|yp)(?<!ssip)(?<!ship)(?<![evr]il)
    # The other last syllables are usually unstressed (visit, pilot, open, offer), apart from these.
    | (?:un|c|nv|gn|wr|exp)it(?<!licit) | [pr][ea]dit(?<!credit)  # invite, expedite
    | (?:m|qu|v|n)ot(?<!pivot) | (?:pl|del|mp)et | (?:(?<!si)ph|st|p|thr|cl|cond)on  # promote, delete, postpone
    | (?:pl|st|gn|ad|sc|sn)or | (?:dh|rf|[rs]ev|oh)er | (?:rv|nv)en | ced  # explore, adhere, convene, precede
    | com | (?:sc|el)op(?<!develop) | [dc]ul | [hx]al(?<!shal)  # welcome, elope, schedule, inhale
    | (?:[tpwb]|^h)ast(?<!oast) | (?:brea|ba|soo|clo|loa|see|wri)th | (?:^|[^eo])ach(?<!tach)  # waste, breathe, ache
    | suad | rout | ^[de]y | ^ow  # persuade, route, dye, owe
    )$""",
    re.VERBOSE,
)
# A final consonant that was doubled before the suffix, unlike those of add, call and pass.
DOUBLED_CONSONANT = re.compile(
    r"(?:.[aeiouy](?:bb|dd|gg|kk|mm|nn|pp|rr|tt|vv)(?<!purr)(?<!cott)(?<!^butt)|quizz"
    r"|(?:[aeiou].*(?:[bcdnprvg]e|tro|[tgnuv]a|ci)|[du]e|dia|xce)(?<!spe)(?<!sta)ll)$"
)
# Verbs such as "feed" and "exceed" only look inflected.
UNINFLECTED_EED_STEMS = ("fe", "ne", "se", "we", "ce", "ble", "bre", "spe")
VERB_SUFFIX = re.compile("(.*[aeiouy].*)(ed|ing)")
DEGREE_SUFFIX = re.compile("(.*[aeiouy].*)(er|est)")
PENN_CONTENT_TAGS = frozenset("NN NNS NNP NNPS VB VBD VBG VBN VBP VBZ JJ JJR JJS RB RBR RBS".split())
PAST_TAGS = ("VBD", "VBN")


def apply_first_rule(rules: list[tuple[re.Pattern[str], str]], word: str) -> str:
    for pattern, replacement in rules:
        lemma, count = pattern.subn(replacement, word, 1)
        if count:
            return lemma
    return word


def restore_stem(stem: str, suffix: str) -> str:
    """Return the word that is spelled `stem` before the vowel-initial `suffix`."""
    if suffix == "ing" and len(stem) == 2 and stem[1] == "y" and stem != "ey":
        return stem[0] + "ie"
    if suffix == "ed" and stem.endswith(UNINFLECTED_EED_STEMS):
        return stem + suffix
    if suffix != "ing" and stem[-1] in "ei":
        if stem[-1] == "e" or len(stem) == 2:
            return stem + "e"
        return stem if stem in ("ski", "taxi") else stem[:-1] + "y"
    if DOUBLED_CONSONANT.search(stem) or stem.endswith(("anick", "imick", "affick", "icnick")):
        return stem[:-1]
    return stem + "e" if DROPPED_E.search(stem) else stem


def find_irregular_lemma(word: str, tag: str) -> str | None:
    """Return the lemma of the lower-case `word` if it is an irregular form, or None."""
    if tag in PAST_TAGS:
        for prefix in VERB_PREFIXES:
            if word.startswith(prefix) and (lemma := IRREGULAR_VERBS.get(word.removeprefix(prefix))):
                return prefix + lemma
        return None
    if tag == "NNS" and word in IRREGULAR_NOUNS:
        return IRREGULAR_NOUNS[word]
    # The tagger often mistakes a rare irregular form for a base form.
    if word in AMBIGUOUS_FORMS or tag.startswith("NNP"):
        return None
    return IRREGULAR_NOUNS.get(word) or (None if tag == "JJ" and word[-1] in "nt" else IRREGULAR_VERBS.get(word))


def remove_inflection(word: str, tag: str) -> str:
    """Return the lemma of the lower-case `word`, whose Penn Treebank tag is `tag`."""
    if lemma := find_irregular_lemma(word, tag):
        return lemma
    if tag in ("NNS", "NNPS", "VBZ"):
        return apply_first_rule(SUFFIX_S_RULES if tag == "VBZ" else PLURAL_RULES, word)
    match = None
    if tag in (*PAST_TAGS, "VBG"):
        match = VERB_SUFFIX.fullmatch(word)
    elif tag in ("JJR", "JJS", "RBR", "RBS"):
        match = DEGREE_SUFFIX.fullmatch(word)
    return restore_stem(*match.groups()) if match else word
