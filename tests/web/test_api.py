import json
import re
import time
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st
from support.domain_corpus import NAME, TEXTS, make_name_marks
from support.synthetic_corpus import any_text

import kugiri
from kugiri.web.app import STATIC_DIRECTORY, create_app
from kugiri.web.routes.analysis import segment_to_json
from kugiri.web.schemas import OPENAPI_SCHEMA_NAMES
from kugiri.web.security import MAX_BODY_BYTES

BASE_URL = "http://127.0.0.1:8470"
TOKEN = "0123456789abcdef"
UPDATE_TIMEOUT_SECONDS = 60


@pytest.fixture
def client(tmp_path):
    with kugiri.Project(tmp_path / "domain", "zh") as project:
        project.add_text(TEXTS)
        project.update("words")
        with TestClient(create_app(None, project), BASE_URL) as client:
            yield client


@pytest.fixture(scope="module")
def analysis_client():
    return TestClient(create_app(["zh", "ja"]), BASE_URL)


def wait_for_update(client):
    deadline = time.monotonic() + UPDATE_TIMEOUT_SECONDS
    while True:
        state = client.get("/api/project").json()
        if state["updates"]:
            return state
        assert time.monotonic() < deadline, f"no update after {UPDATE_TIMEOUT_SECONDS} s"
        time.sleep(0.05)


def test_text_is_segmented_and_analyzed(analysis_client):
    assert analysis_client.post("/api/cut", json={"texts": ["在图书馆", ""]}).json() == {
        "words": [["在", "图书馆"], []]
    }
    doc = analysis_client.post("/api/analyze", json={"text": "𠮷と本を読む。", "model": "ja"}).json()
    assert [(token["text"], token["start"]) for token in doc["tokens"]][1:3] == [("と", 1), ("本", 2)]
    assert doc["tokens"][2]["reading"] == "ホン"
    surrogate_response = analysis_client.post(
        "/api/cut", content=json.dumps({"texts": ["\ud800"]}), headers={"content-type": "application/json"}
    )
    assert surrogate_response.json() == {"words": [["\ud800"]]}


def test_answer_retrains_the_model_and_lists_changed_sentences(client):
    answer = client.post("/api/project/answers", json={"marks": [mark._asdict() for mark in make_name_marks()]}).json()
    state = wait_for_update(client)
    assert state["learned"] == answer["revision"]
    changed = client.get("/api/project/sentences", params={"changed": state["updates"][0]["revision"]}).json()
    assert sum(NAME in sentence["text"] for sentence in changed["sentences"]) == 8
    assert NAME in client.post("/api/cut", json={"texts": [f"大家等{NAME}回家"]}).json()["words"][0]
    assert "听-雨-不-归|" in client.get("/api/project/export", params={"format": "kytea-partial"}).text


@pytest.mark.parametrize(
    ("path", "body", "expected_message"),
    [
        ("analyze", {"text": "字", "model": "/etc/passwd"}, "the server has the models project, zh, ja, en"),
        ("analyze", {"text": "字" * 50_001}, "at most 50000"),
        ("analyze", {"txt": "字"}, "body.text"),
        ("cut", [], "JSON object"),
        ("project/text", {"text": "字", "path": "raw.txt"}, "body.path"),
        ("project/labels", {"name": "two words"}, "no white space"),
        ("project/undo", {"id": "none"}, "no answer"),
        (f"project/sentences/{10**30}", {"held_out": True}, "no sentence"),
        (
            "project/answers",
            {"marks": [{"sentence": -1, "column": "gaps", "start": 0, "end": 0, "value": "|"}]},
            "no sentence",
        ),
        ("project/answers", {"marks": [make_name_marks()[0]._asdict()], "seconds": -1}, "seconds"),
    ],
)
def test_invalid_request_gets_400_with_a_message(client, path, body, expected_message):
    response = client.post(f"/api/{path}", json=body)
    assert response.status_code == 400
    assert expected_message in response.json()["error"]


def test_request_text_is_never_treated_as_a_path(client, tmp_path):
    (tmp_path / "secret.txt").write_text("秘密", "utf-8")
    assert client.post("/api/project/text", json={"text": str(tmp_path / "secret.txt")}).json()["added"]
    assert client.get("/api/project/sentences", params={"q": "秘密"}).json()["sentences"] == []
    assert client.get("/static/%2e%2e/app.py").status_code == 404


@pytest.mark.parametrize(
    ("headers", "expected_status"),
    [
        ({"host": "localhost:9000"}, 200),
        ({"host": "[::1]:8470", "origin": "http://[::1]:8470"}, 200),
        ({"host": "other.example"}, 403),
        ({"host": "127.0.0.1.other.example"}, 403),
        ({"host": "192.0.2.1"}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://127.0.0.1:9000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_rejected(analysis_client, headers, expected_status):
    assert analysis_client.get("/api/about", headers=headers).status_code == expected_status


def test_api_requires_the_configured_token():
    client = TestClient(create_app(["zh"], token=TOKEN, allowed_hosts=["Team.Example"]), "http://team.example")
    valid_headers = {"authorization": f"Bearer {TOKEN}"}
    assert client.get("/api/about").status_code == 401
    assert client.get("/api/about", headers={"authorization": "Bearer wrong"}).status_code == 401
    assert client.get("/api/about", headers=valid_headers).status_code == 200
    assert client.get("/api/about", headers=valid_headers | {"host": "other.example"}).status_code == 403
    assert client.get("/mark").status_code == 200


def test_oversized_body_is_rejected_with_or_without_content_length(analysis_client):
    assert analysis_client.post("/api/cut", content=b" " * (MAX_BODY_BYTES + 1)).status_code == 413
    assert analysis_client.post("/api/cut", content=iter([b" " * MAX_BODY_BYTES, b" "])).status_code == 413


def test_pages_load_no_external_resource_and_parse_no_string_as_html(analysis_client):
    assert "default-src 'self'" in analysis_client.get("/").headers["content-security-policy"]
    for path in STATIC_DIRECTORY.rglob("*.*"):
        source = path.read_text("utf-8")
        assert not re.search(r"https?://(?!www\.w3\.org/2000/svg)|innerHTML|insertAdjacent", source), path


def test_translations_have_the_same_keys_and_placeholders():
    def read_keys_and_placeholders(name):
        lines = (STATIC_DIRECTORY / "strings" / f"{name}.js").read_text("utf-8").splitlines()
        return [(line.partition(":")[0], set(re.findall(r"\{\w+\}", line))) for line in lines]

    assert read_keys_and_placeholders("en") == read_keys_and_placeholders("ja") == read_keys_and_placeholders("zh")


def test_every_route_is_documented(client):
    docs = (Path(__file__).parents[2] / "docs/reference/http-api.md").read_text("utf-8")
    routes = client.get("/api/openapi.json").json()["paths"]
    for path, methods in routes.items():
        for method in methods:
            assert f"`{method.upper()} {path}`" in docs


def test_openapi_references_resolve_to_the_published_schema_names(client):
    document = client.get("/api/openapi.json")
    referenced_names = set(re.findall(r"#/components/schemas/(\w+)", document.text))
    assert referenced_names == document.json()["components"]["schemas"].keys()
    assert set(OPENAPI_SCHEMA_NAMES.values()) <= referenced_names


def test_every_translation_key_in_use_is_defined():
    used_keys = set()
    for path in STATIC_DIRECTORY.rglob("*.js"):
        used_keys.update(re.findall(r'\bt\("(\w+)"', path.read_text("utf-8")))
    defined_keys = set(re.findall(r"(?m)^  (\w+):", (STATIC_DIRECTORY / "strings" / "en.js").read_text("utf-8")))
    assert used_keys
    assert used_keys <= defined_keys


@given(st.lists(any_text | st.text('"\\rn[],\n\r \0本')))
def test_segment_to_json_matches_cut_many(zh, texts):
    assert json.loads(segment_to_json(zh, texts)) == zh.cut_many(texts)


def test_deeply_nested_json_gets_400(analysis_client):
    response = analysis_client.post("/api/cut", content=b"[" * 100_000, headers={"content-type": "application/json"})
    assert response.status_code == 400


def test_overwritten_model_file_still_segments_and_reports_the_change(small_analyzer, tmp_path):
    small_analyzer.save(tmp_path / "live.kugiri")
    client = TestClient(create_app([tmp_path / "live.kugiri"]), "http://localhost")
    (tmp_path / "live.kugiri").write_bytes(b"")
    assert client.post("/api/cut", json={"texts": ["甲が見た"]}).json() == {"words": [small_analyzer.cut("甲が見た")]}
    response = client.post("/api/analyze", json={"text": "甲が見た"})
    assert (response.status_code, "has changed" in response.json()["error"]) == (503, True)
