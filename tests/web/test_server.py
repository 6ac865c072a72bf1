import contextlib
import itertools
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx
import pytest
from fastapi.testclient import TestClient
from support.domain_corpus import NAME, TEXTS, make_name_marks, run_server

import kugiri
from kugiri.web import server as web_server

ANNOTATE_ARGUMENTS = ("annotate", "domain", "-m", "zh", "--text", "raw.txt", "--no-browser")
MARKS = [mark._asdict() for mark in make_name_marks()]


@pytest.fixture
def work_directory(tmp_path):
    (tmp_path / "raw.txt").write_text("\n".join(TEXTS), "utf-8")
    return tmp_path


def create_client(url):
    return httpx.Client(base_url=f"http://{urlsplit(url).netloc}/api", trust_env=False, timeout=60)


def test_acknowledged_answers_survive_a_kill_under_two_writers(work_directory):
    acknowledged_ids = []
    threshold_reached = threading.Event()

    def write_answers(author):
        with create_client(url) as client:
            for request_count in itertools.count():
                try:
                    acknowledged_ids.append(
                        client.post("project/answers", json={"marks": MARKS, "author": author}).json()["id"]
                    )
                except httpx.TransportError:
                    return
                if request_count == 30:
                    threshold_reached.set()

    with run_server(work_directory, *ANNOTATE_ARGUMENTS) as (server, url), ThreadPoolExecutor(2) as executor:
        assert urlsplit(url).hostname == "127.0.0.1"
        writers = [executor.submit(write_answers, author) for author in "ab"]
        threshold_reached.wait(60)
        server.kill()
        for writer in writers:
            writer.result()
    with kugiri.Project(work_directory / "domain") as project:
        assert len(acknowledged_ids) > 30
        assert set(acknowledged_ids) <= {answer.id for answer in project.answers}
        assert {answer.author for answer in project.answers} == {"a", "b"}


def test_sigterm_writes_the_model(work_directory):
    with (
        run_server(work_directory, *ANNOTATE_ARGUMENTS, "-o", "my.kugiri") as (server, url),
        create_client(url) as client,
    ):
        client.post("project/answers", json={"marks": MARKS}).raise_for_status()
    assert server.returncode == 0
    assert NAME in kugiri.load(work_directory / "my.kugiri").cut(f"大家等{NAME}回家")


def test_oversized_content_length_is_rejected_before_the_body_is_sent(work_directory):
    with run_server(work_directory, "serve", "-m", "zh") as (_, url):
        address = urlsplit(url)
        with socket.create_connection((address.hostname, address.port), 30) as connection:
            connection.sendall(b"POST /api/cut HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999\r\n\r\n")
            assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_non_loopback_address_gets_a_generated_token(monkeypatch):
    class FakeListener:
        def __enter__(self):
            return self

        def __exit__(self, *_):
            pass

        def getsockname(self):
            return "192.0.2.1", 8470

    apps = []
    urls = []
    monkeypatch.setattr(web_server, "create_listener", lambda host, port: FakeListener())
    monkeypatch.setattr(web_server.uvicorn.Server, "run", lambda self, sockets: apps.append(self.config.app))
    kugiri.serve(["zh"], host="192.0.2.1", ready=urls.append)
    client = TestClient(apps[0], "http://192.0.2.1:8470")
    token = urls[0].partition("#token=")[2]
    assert len(token) >= 32
    assert client.get("/api/about").status_code == 401
    assert client.get("/api/about", headers={"authorization": f"Bearer {token}"}).status_code == 200


def test_occupied_port_and_short_token_are_reported():
    with (
        socket.create_server(("127.0.0.1", 0)) as occupied_socket,
        pytest.raises(kugiri.KugiriError, match="cannot listen"),
    ):
        kugiri.serve(["zh"], port=occupied_socket.getsockname()[1])
    with pytest.raises(kugiri.KugiriError, match="16 to 200"):
        kugiri.serve(["zh"], token="1234")


@pytest.mark.parametrize(
    ("request_head", "repeated_chunk", "expected_status"),
    [
        (b"Transfer-Encoding: chunked\r\n\r\n", b"10000\r\n" + b" " * 0x10000 + b"\r\n", b"413"),
        (b"X-Padding: ", b"a" * 0x10000, b"400"),
    ],
    ids=["body", "header"],
)
def test_oversized_body_or_header_is_rejected_while_reading(
    work_directory, request_head, repeated_chunk, expected_status
):
    with run_server(work_directory, "serve", "-m", "zh") as (_, url):
        address = urlsplit(url)
        with socket.create_connection((address.hostname, address.port), 30) as connection:
            with contextlib.suppress(ConnectionError):
                connection.sendall(
                    b"POST /api/cut HTTP/1.1\r\nHost: localhost\r\n" + request_head + repeated_chunk * 20
                )
            assert connection.recv(100).startswith(b"HTTP/1.1 " + expected_status)


def test_serve_rejects_a_path_as_its_project():
    with pytest.raises(TypeError, match=r"kugiri\.Project"):
        kugiri.serve("zh", "project.db")
