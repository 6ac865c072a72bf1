"""Every JSON key, OpenAPI name and header row of commit 8ff2f6e is still written. New keys are allowed."""

import json

import pytest
from data.format_1 import json_outputs, outputs

EXPECTED = json.loads((outputs.DATA_DIRECTORY / "expected" / "keys.json").read_text("utf-8"))


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return json_outputs.write_inputs(tmp_path_factory.mktemp("json_keys"))


@pytest.fixture(scope="module")
def http_keys(directory):
    return json_outputs.collect_http_keys(directory)


@pytest.mark.parametrize("command", EXPECTED["commands"])
def test_command_writes_expected_json_keys(command, directory):
    assert set(EXPECTED["commands"][command]) <= set(json_outputs.collect_command_keys(command, directory))


@pytest.mark.parametrize("command", EXPECTED["headers"])
def test_command_writes_expected_header_row(command, directory):
    assert json_outputs.read_header_row(command, directory) == EXPECTED["headers"][command]


@pytest.mark.parametrize("route", EXPECTED["http"])
def test_http_response_has_expected_keys(route, http_keys):
    assert set(EXPECTED["http"][route]) <= set(http_keys[route])
