"""The FastAPI application: routes, static pages, error handling and middleware."""

import json
import mimetypes
import re
from collections.abc import AsyncIterator, Collection, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from kugiri.annotation.database import DatabaseError
from kugiri.annotation.project import Project, get_default_author
from kugiri.errors import KugiriError, ModelError
from kugiri.util.files import FilePath
from kugiri.version import __version__
from kugiri.web.model_registry import register_models
from kugiri.web.responses import AboutResponse, ErrorResponse, make_json_response
from kugiri.web.routes import analysis, annotation, proofread, recipes
from kugiri.web.schemas import OPENAPI_SCHEMA_NAMES
from kugiri.web.security import SecurityMiddleware
from kugiri.web.training_worker import TrainingWorker

STATIC_DIRECTORY = Path(__file__).with_name("static")
# Each of these paths serves index.html; the router in static/app.js renders the page.
PAGE_PATHS = ("/", "/analyze", "/proofread", "/recipe", "/mark", "/sentences", "/progress")


class KugiriApp(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Return the OpenAPI document, with the published `OPENAPI_SCHEMA_NAMES` in place of class names."""
        class_name_pattern = rf"\b(?:{'|'.join(OPENAPI_SCHEMA_NAMES)})\b"
        text = re.sub(class_name_pattern, lambda match: OPENAPI_SCHEMA_NAMES[match[0]], json.dumps(super().openapi()))
        return dict(json.loads(text))


def handle_error(_request: Request, error: Exception) -> Response:
    """Return a one-sentence error. Unlike FastAPI's default handler, it does not echo the request body."""
    status_code = 400
    message = str(error)
    if isinstance(error, DatabaseError | ModelError):
        status_code = 503
    elif isinstance(error, HTTPException):
        status_code = error.status_code
        message = error.detail
    elif isinstance(error, RequestValidationError):
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"]))
        message = f"{location:.200}: {first_error['msg']}"
        if location == "body":
            message += "; send a JSON object as application/json"
    return make_json_response(ErrorResponse(error=message), status_code)


def create_app(
    models: Iterable[FilePath] | None = None,
    project: Project | None = None,
    *,
    token: str | None = None,
    allowed_hosts: Collection[str] = (),
    author: str | None = None,
) -> FastAPI:
    """Create the ASGI application. The parameters are those of `kugiri.serve`."""
    server_models = register_models(models, project)
    worker = TrainingWorker(project) if project else None

    @asynccontextmanager
    async def run_worker(_app: FastAPI) -> AsyncIterator[None]:
        if worker:
            worker.start()
        yield
        if worker:
            worker.stop()

    # FastAPI's documentation pages are disabled because they load scripts from another site.
    app = KugiriApp(
        title="Kugiri",
        version=__version__,
        lifespan=run_worker,
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    for error_class in (KugiriError, RequestValidationError, HTTPException):
        app.add_exception_handler(error_class, handle_error)
    app.add_middleware(SecurityMiddleware, token=token, allowed_hosts=allowed_hosts)

    @app.get("/api/about", name="about")
    def get_server_info() -> Response:
        """Get the version, the names of the models, and the name of the project if there is one."""
        body = AboutResponse(
            version=__version__,
            models=list(server_models.analyzers.loaders),
            recipe_models=list(server_models.recipe_readers.loaders),
            proofreading_models=list(server_models.checkers.loaders),
            project=project.name if project else None,
            author=(author or get_default_author()) if project else None,
        )
        return make_json_response(body)

    app.include_router(analysis.create_router(server_models.analyzers), prefix="/api")
    app.include_router(recipes.create_router(server_models.recipe_readers), prefix="/api")
    app.include_router(proofread.create_router(server_models.checkers), prefix="/api")
    if project and worker:
        app.include_router(annotation.create_router(project, worker, author), prefix="/api")
    for path in PAGE_PATHS:
        app.add_route(path, lambda _request: FileResponse(STATIC_DIRECTORY / "index.html"), include_in_schema=False)
    mimetypes.add_type("text/javascript", ".js")  # The Windows registry may map it to another type.
    app.mount("/static", StaticFiles(directory=STATIC_DIRECTORY))
    return app
