import pytest

import kugiri


@pytest.fixture(scope="module")
def custom_ja():
    """The bundled `ja` with a user word and a pattern."""
    nlp = kugiri.load("ja")
    nlp.add_word("星屑珈琲", pos="PROPN")
    nlp.add_pattern("(?i)ab-[0-9]+")
    return nlp
