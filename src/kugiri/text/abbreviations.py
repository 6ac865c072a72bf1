"""English abbreviations that take a period, for the segmenter and the sentence splitter. Letter case is significant."""


def add_upper_case(words: str) -> frozenset[str]:
    """Return the whitespace-separated `words`, each as it is written and in upper case."""
    return frozenset(f"{words} {words.upper()}".split())


# These precede what they qualify, so they never end a sentence.
PREFIX_ABBREVIATIONS = add_upper_case(
    """
    Mr Mrs Ms Mx Messrs Mme Mlle Dr Drs Prof Rev Hon Pres Gov Sen Rep Gen Col Maj Capt Lt Sgt Cpl Pvt Adm Cmdr Supt
    Mt mr mrs dr prof vs cf Cf viz e.g E.g i.e I.e eg ie PS P.S
    """
)
ABBREVIATIONS = PREFIX_ABBREVIATIONS | add_upper_case(
    """
    Jr Sr Esq Inc Ltd Co Corp Bros Dept Univ Assn Inst Intl Govt St Ste Ave Blvd Rd Ft Hwy Apt Rm
    No Nos Vol Vols Fig Figs Eq Eqs Ch Chap Sec Ref Ed Eds Tel Ext Attn Ver Approx Est Ph
    Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec Mon Tue Tues Wed Thu Thur Thurs Fri Sat
    Ala Ariz Calif Colo Conn Fla Mich Minn Okla Tenn
    etc al approx est esp incl excl misc dept govt inc ltd corp co st ave vol pp ch ed eds ext tel ver ibid ca feat
    min mins max avg sec secs hr hrs yr yrs wk mo ft sq oz lb lbs pt qt gal tsp tbsp tbs pkg doz
    """
)
