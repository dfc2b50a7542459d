"""Adds real people to a photo, with no server.

    picture = passerby.compose("street.jpg", people=3, seed=1)
    picture.save("out.psd")

`analyze`, `cutout` and `erase` take a photo likewise. Nothing heavy is imported until one of these names is used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Analysis",
    "ArchiveError",
    "Cutout",
    "DownloadError",
    "EditError",
    "Erased",
    "Person",
    "PhotoError",
    "Picture",
    "analyze",
    "compose",
    "cutout",
    "erase",
]

if TYPE_CHECKING:
    from compositor.core.photo import PhotoError
    from compositor.editing.context import EditError
    from compositor.networks.catalogue import DownloadError
    from compositor.who.memory_sources import ArchiveError
    from passerby.functions import analyze, compose, cutout, erase
    from passerby.results import Analysis, Cutout, Erased, Person, Picture
else:
    _MODULES = {
        "compositor.core.photo": ["PhotoError"],
        "compositor.editing.context": ["EditError"],
        "compositor.networks.catalogue": ["DownloadError"],
        "compositor.who.memory_sources": ["ArchiveError"],
        "passerby.functions": ["analyze", "compose", "cutout", "erase"],
        "passerby.results": ["Analysis", "Cutout", "Erased", "Person", "Picture"],
    }

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(module), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
