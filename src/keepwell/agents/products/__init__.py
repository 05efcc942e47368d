"""One module for each agent. Adding a module here is all that adding an agent takes."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from keepwell.agents.product import Product
from keepwell.domain.errors import InvalidInput


@cache
def all_products() -> list[Product]:
    return [import_module(f"{__name__}.{one.name}").PRODUCT for one in iter_modules(__path__)]


def product_named(name: str) -> Product:
    for product in all_products():
        if product.name == name:
            return product
    names = ", ".join(product.name for product in all_products())
    raise InvalidInput(f"There is no agent called {name!r}. Name one of {names}.")
