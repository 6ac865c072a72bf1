import json

import pytest

from kugiri import KugiriError
from kugiri.util.optional_imports import make_lazy_getattr, require_extra


def test_lazy_names_resolve_to_attributes_and_submodules():
    get_attribute = make_lazy_getattr("json", {"JSONDecoder": "decoder"}, ["encoder"])
    assert get_attribute("JSONDecoder") is json.JSONDecoder
    assert get_attribute("encoder") is json.encoder
    with pytest.raises(AttributeError, match="module 'json' has no attribute 'missing'"):
        get_attribute("missing")


def test_a_missing_module_names_the_extra():
    with pytest.raises(KugiriError, match=r"a report needs missing_module; .*\[report\]"):
        require_extra("report", "a report", "json", "missing_module")
