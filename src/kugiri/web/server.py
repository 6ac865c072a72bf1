"""`serve`: running the web app with uvicorn."""

import gc
import ipaddress
import re
import secrets
import signal
import socket
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress

import uvicorn

from kugiri.annotation.project import Project
from kugiri.errors import KugiriError
from kugiri.util.files import FilePath
from kugiri.web.app import create_app

DEFAULT_PORT = 8470
TOKEN_PATTERN = re.compile(r"[A-Za-z0-9._~-]{16,200}")
GENERATED_TOKEN_BYTES = 24
SHUTDOWN_TIMEOUT_SECONDS = 5
# A request reacquires the GIL from the training thread many times, and waits up to this long each time.
THREAD_SWITCH_INTERVAL_SECONDS = 0.0005


def create_listener(host: str, port: int | None) -> socket.socket:
    """Return a listening socket. If `port` is None, use `DEFAULT_PORT`, or a free port if that one is in use."""
    try:
        family, socket_type, protocol, _, address = socket.getaddrinfo(host, port or 0, type=socket.SOCK_STREAM)[0]
        listener = None
        if port is None:
            with suppress(OSError):
                listener = socket.create_server((address[0], DEFAULT_PORT, *address[2:]), family=family)
        if listener is None:
            listener = socket.create_server(address, family=family)
        # asyncio sets TCP_NODELAY only on a socket whose `proto` is set, which `create_server` leaves at 0.
        return socket.socket(family, socket_type, protocol, listener.detach())
    except (OSError, UnicodeError) as error:
        raise KugiriError(f"cannot listen on {host}, port {port or DEFAULT_PORT}: {error}") from None


@contextmanager
def _shorten_thread_switch_interval() -> Iterator[None]:
    previous_interval = sys.getswitchinterval()
    sys.setswitchinterval(THREAD_SWITCH_INTERVAL_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(previous_interval)


@contextmanager
def _treat_sigterm_as_interrupt() -> Iterator[None]:
    """uvicorn raises the signal again after shutdown. As KeyboardInterrupt, it lets `serve` return normally."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous_handler)


def _format_url(host: str, port: int, page: str, token: str | None) -> str:
    authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    fragment = f"#token={token}" if token else ""
    return f"http://{authority}/{page}{fragment}"


def serve(
    models: Iterable[FilePath] | None = None,
    project: Project | None = None,
    *,
    host: str = "127.0.0.1",
    port: int | None = None,
    token: str | None = None,
    allowed_hosts: Collection[str] = (),
    author: str | None = None,
    ready: Callable[[str], object] = print,
) -> None:
    """Run the web app and its HTTP API until Ctrl+C or SIGTERM. It requires the `web` extra.

    Args:
        models: Model files or names of bundled models. By default they are `zh`, `ja` and `en`.
        project: An annotation project, which enables the annotation pages and routes.
        host: The address to listen on.
        port: The port, or 0 for a free one. By default it is 8470, or a free one if that is in use.
        token: The bearer token that API requests need. By default a random one is generated if `host` is not a
            loopback address or there are `allowed_hosts`, and otherwise none is needed.
        allowed_hosts: Additional names to accept in the Host header, such as that of a proxy.
        author: The default author of answers. By default it is the login name.
        ready: Called with the URL of the start page, which includes the token, once the socket is listening.

    Raises:
        KugiriError: If `token` or a model is invalid, or the address cannot be bound.
    """
    if token is not None and not TOKEN_PATTERN.fullmatch(token):
        raise KugiriError("token must have 16 to 200 characters, each a letter, a digit or one of ._~-")
    if project is not None and not isinstance(project, Project):
        raise TypeError(f"project must be a kugiri.Project, not {project!r}; open a path with kugiri.Project(path)")
    if isinstance(models, str):
        models = [models]
    with create_listener(host, port) as listener:
        bound_host, bound_port = listener.getsockname()[:2]
        bound_address = ipaddress.ip_address(bound_host)
        if token is None and (allowed_hosts or not bound_address.is_loopback):
            token = secrets.token_urlsafe(GENERATED_TOKEN_BYTES)
        public_host = socket.gethostname() if bound_address.is_unspecified else host
        app = create_app(models, project, token=token, allowed_hosts=[public_host, *allowed_hosts], author=author)
        if project:
            with suppress(KugiriError):  # The page displays the training error, and lets the user undo its cause.
                project.update("words")
        gc.freeze()  # Garbage collection during a request then skips the long-lived objects.
        config = uvicorn.Config(
            app,
            http="h11",  # Unlike httptools, h11 limits the size of the headers while it reads them.
            log_level="warning",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_SECONDS,
        )
        with _shorten_thread_switch_interval(), _treat_sigterm_as_interrupt(), suppress(KeyboardInterrupt):
            ready(_format_url(public_host, bound_port, "mark" if project else "analyze", token))
            uvicorn.Server(config).run([listener])
