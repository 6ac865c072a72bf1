"""Loading components from a model file. A component is imported and deserialized only when it is first needed."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from kugiri.errors import KugiriError, ModelError
from kugiri.pipeline.component import LINEAR_ARCHITECTURE, Component
from kugiri.serialization.model_file import DESERIALIZATION_ERRORS, ModelFile
from kugiri.text.attributes import COMPONENT_BY_COLUMN
from kugiri.util.concurrency import cached_property

if TYPE_CHECKING:
    from kugiri.pipeline.features.lexeme_table import LexemeTable
    from kugiri.pipeline.features.token_features import TokenFeatureExtractor

Result = TypeVar("Result")
Implementation = TypeVar("Implementation", bound=Component)

# In the order in which they run. "words" is the segmenter.
COMPONENT_NAMES = ("words", *dict.fromkeys(COMPONENT_BY_COLUMN.values()))
# The module and the class that implement each (component name, architecture).
IMPLEMENTATIONS = {
    ("tags", "linear"): ("kugiri.pipeline.tagger.model", "Tagger"),
    ("lemmas", "linear"): ("kugiri.pipeline.lemmatizer", "Lemmatizer"),
    ("readings", "linear"): ("kugiri.pipeline.readings.model", "ReadingPredictor"),
    ("entities", "linear"): ("kugiri.pipeline.ner.model", "EntityRecognizer"),
    ("entities", "neural"): ("kugiri.pipeline.neural.entities", "NeuralEntityRecognizer"),
    ("trees", "linear"): ("kugiri.pipeline.parser.model", "DependencyParser"),
    ("trees", "neural"): ("kugiri.pipeline.neural.parser", "NeuralDependencyParser"),
    ("predicates", "linear"): ("kugiri.pipeline.predicate_arguments.model", "PredicateArgumentLabeler"),
    ("tags", "transformer"): ("kugiri.pipeline.transformer.tagger", "TransformerTagger"),
    ("entities", "transformer"): ("kugiri.pipeline.transformer.entity_recognizer", "TransformerEntityRecognizer"),
    ("trees", "transformer"): ("kugiri.pipeline.transformer.parser", "TransformerParser"),
}


def get_component_class(name: str, architecture: str = LINEAR_ARCHITECTURE) -> type[Component]:
    """Import and return the class of an entry of `IMPLEMENTATIONS`."""
    module_name, class_name = IMPLEMENTATIONS[name, architecture]
    component_class: type[Component] = vars(import_module(module_name))[class_name]
    return component_class


class ComponentLoader:
    """Loads and caches the components of one model file.

    Attributes:
        names: The components that the file contains, in the order of `COMPONENT_NAMES`.
    """

    def __init__(self, file: ModelFile) -> None:
        self.file = file
        self.names = [name for name in COMPONENT_NAMES if f"{name}.config" in file.keys]
        self._components: dict[str, Component] = {}

    def deserialize(self, description: str, read: Callable[[ModelFile], Result]) -> Result:
        """Return `read(self.file)`, and report invalid contents as a ModelError that names `description`."""
        try:
            return read(self.file)
        except KugiriError:
            raise
        except DESERIALIZATION_ERRORS as error:
            raise self.file.make_corruption_error(f"its {description} are invalid ({error})") from None

    def get_component(self, name: str) -> Component:
        """Return a component above the segmenter, in the architecture that its stored config names.

        Raises:
            ModelError: The component is missing or invalid, or this release does not know its architecture.
        """
        if name not in self._components:
            component_class = get_component_class(name, self._read_architecture(name))
            self._components.setdefault(name, self.deserialize(name, component_class.from_arrays))
        return self._components[name]

    def require_component(self, component_class: type[Implementation]) -> Implementation:
        """Return the component of `component_class`, or raise ModelError if it has another architecture."""
        component = self.get_component(component_class.name)
        if not isinstance(component, component_class):
            raise ModelError(
                f"the {component.name} component of {self.file.name} has the architecture {component.architecture!r};"
                f" this operation needs {component_class.architecture!r}"
            )
        return component

    def find_component(self, component_class: type[Implementation]) -> Implementation | None:
        """Return what `require_component` does, or None if the file lacks the component."""
        return self.require_component(component_class) if component_class.name in self.names else None

    def _read_architecture(self, name: str) -> str:
        if name not in self.names:
            raise ModelError(f"{self.file.name} has no {name} component; it has {', '.join(self.names)}")
        architecture: str = self.deserialize(
            name, lambda file: file.get_json(f"{name}.config").get("architecture", LINEAR_ARCHITECTURE)
        )
        supported = [candidate for component_name, candidate in IMPLEMENTATIONS if component_name == name]
        if architecture not in supported:
            raise ModelError(
                f"the {name} component of {self.file.name} has the architecture {architecture!r:.40}, and this"
                f" release supports {', '.join(map(repr, supported))}; upgrade Kugiri"
            )
        return architecture

    @cached_property
    def lexeme_table(self) -> "LexemeTable":
        from kugiri.pipeline.features.lexeme_table import LexemeTable

        return self.deserialize("lexeme features", LexemeTable.from_arrays)

    @cached_property
    def feature_extractor(self) -> "TokenFeatureExtractor":
        return self.deserialize("lexeme features", lambda _: self.lexeme_table.create_extractor())
