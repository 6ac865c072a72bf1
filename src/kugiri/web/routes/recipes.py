"""The route that parses a recipe into its flow graph."""

from fastapi import APIRouter, Response

from kugiri.recipes.reader import Reader
from kugiri.recipes.writers import describe_parallel_branches, written
from kugiri.web.model_registry import ModelRegistry
from kugiri.web.responses import RecipeResponse, make_json_response
from kugiri.web.schemas import RecipeRequest


def create_router(readers: ModelRegistry[Reader]) -> APIRouter:
    router = APIRouter()

    @router.post("/recipe", name="recipe")
    def parse_recipe(request: RecipeRequest) -> Response:
        """Get the flow graph of a recipe, as JSON and as SVG."""
        reader = readers.get_model(request.model)
        recipe = reader(request.text, [(edge.source, edge.target, edge.label) for edge in request.edges])
        body = RecipeResponse(
            recipe=recipe.as_dict(),
            svg=written(recipe, "svg"),
            lines=describe_parallel_branches(recipe),
            labels=reader.edge_model.labels,
        )
        return make_json_response(body)

    return router
