"""Find modules without listing them, so that a command, a page, a job or a check is added by adding one file."""

from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType


def modules_of(package: ModuleType) -> list[ModuleType]:
    """Import and return every module of a package."""
    return [import_module(f"{package.__name__}.{found.name}") for found in iter_modules(package.__path__)]


def feature_modules(package_name: str, part: str) -> list[ModuleType]:
    """Import and return one part of each feature in a package: for "api", every `api.py` and `*_api.py`."""
    package = import_module(package_name)
    features = [found.name for found in iter_modules(package.__path__) if found.ispkg]
    return [
        import_module(f"{package_name}.{feature}.{found.name}")
        for feature in features
        for found in iter_modules([f"{folder}/{feature}" for folder in package.__path__])
        if found.name == part or found.name.endswith(f"_{part}")
    ]
