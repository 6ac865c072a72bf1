"""The web app: an HTTP API with JSON bodies, and the static pages that use it."""

from kugiri.util.optional_imports import require_extra

require_extra("web", "the web app", "fastapi", "uvicorn")
