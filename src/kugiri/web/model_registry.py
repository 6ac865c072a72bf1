"""The models that a server offers. A request selects one by name, never by path."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from kugiri.analyzer import BUNDLED_MODELS, Analyzer, load
from kugiri.annotation.project import Project
from kugiri.errors import KugiriError
from kugiri.proofread.checker import BUNDLED_MODEL_PATHS, Checker
from kugiri.recipes.reader import Reader, is_recipe_model
from kugiri.serialization.model_file import ModelFile
from kugiri.util.files import FilePath

DEFAULT_ANALYZERS = ("zh", "ja", "en")
# The name of the project's latest fine-tuned model.
PROJECT_MODEL_NAME = "project"

ModelT = TypeVar("ModelT")


class ModelRegistry(Generic[ModelT]):
    """Models of one kind, each with a function that loads it on first use. The first is the default."""

    def __init__(self, description: str) -> None:
        self.loaders: dict[str, Callable[[], ModelT]] = {}
        self._description = description

    def get_model(self, name: str | None) -> ModelT:
        name = name or next(iter(self.loaders))
        if name not in self.loaders:
            raise KugiriError(f"the server has the {self._description} {', '.join(self.loaders)}, not {name!r:.50}")
        return self.loaders[name]()


class ServerModels(NamedTuple):
    analyzers: ModelRegistry[Analyzer]
    recipe_readers: ModelRegistry[Reader]
    checkers: ModelRegistry[Checker]


def register_models(models: Iterable[FilePath] | None, project: Project | None) -> ServerModels:
    """Sort `models` by kind, and load them now, so that an invalid file fails at startup and not on a request."""
    checker_paths = []
    analyzer_paths = []
    for model in models or ():
        if ModelFile.is_model_file(model) and "levels.config" in ModelFile.open(model).keys:
            checker_paths.append(model)
        else:
            analyzer_paths.append(model)
    uses_defaults = models is None or (bool(checker_paths) and not analyzer_paths)
    return ServerModels(
        _register_analyzers(None if uses_defaults else analyzer_paths, project),
        _register_recipe_readers(analyzer_paths, project),
        _register_checkers(checker_paths),
    )


def _register_analyzers(paths: Sequence[FilePath] | None, project: Project | None) -> ModelRegistry[Analyzer]:
    registry = ModelRegistry[Analyzer]("models")
    if project:
        registry.loaders[PROJECT_MODEL_NAME] = lambda: project.updater.snapshot.analyzer
    for path in DEFAULT_ANALYZERS if paths is None else paths:
        name = Path(path).stem
        if name in registry.loaders:
            raise KugiriError(f"two of the models are called {name!r}; rename one of the files")
        registry.loaders[name] = cache(partial(load, path))
        if paths is not None:
            registry.get_model(name)
    if not registry.loaders:
        raise KugiriError("models is empty, and the server needs a model or a project")
    return registry


def _register_recipe_readers(paths: Sequence[FilePath], project: Project | None) -> ModelRegistry[Reader]:
    registry = ModelRegistry[Reader]("recipe models")
    if project and is_recipe_model(project.base_model):
        get_reader = lru_cache(maxsize=1)(Reader)
        registry.loaders[PROJECT_MODEL_NAME] = lambda: get_reader(project.updater.snapshot.analyzer)
    recipe_paths = [path for path in paths if is_recipe_model(load(path))]
    for path in [*recipe_paths, *reversed(BUNDLED_MODELS)]:
        registry.loaders.setdefault(Path(path).stem, cache(partial(Reader, path)))
    return registry


def _register_checkers(paths: Sequence[FilePath]) -> ModelRegistry[Checker]:
    registry = ModelRegistry[Checker]("proofreading models")
    for path in paths:
        name = Path(path).stem
        registry.loaders[name] = cache(partial(Checker, path))
        registry.get_model(name)
    for name in BUNDLED_MODEL_PATHS:
        registry.loaders.setdefault(name, cache(partial(Checker, name)))
    return registry
