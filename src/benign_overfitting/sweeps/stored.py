"""A sweep's settings.json: writing it, and reading it back to repeat or vary the sweep."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benign_overfitting.data.table import plain
from benign_overfitting.errors import InputError
from benign_overfitting.sweeps.choices import Prepared, as_by_default
from benign_overfitting.sweeps.options import Options
from benign_overfitting.validation import validated

VERSION = 2
# The options that decide which values are taken from the data.
_SELECTING = {
    "target",
    "features",
    "exclude",
    "categorical",
    "header",
    "sheet",
    "decimal",
    "drop_incomplete",
}
_DESCENT = ("iterations", "max_iterations", "learning_rate")


def settings_json(prepared: Prepared, folder: Path) -> dict[str, Any]:
    """The content of the settings.json in ``folder``."""
    # The relative path survives a move of both, and the absolute one a move of the folder alone.
    file = prepared.file and prepared.file.resolve()
    return {
        "version": VERSION,
        "options": prepared.options.model_dump(),
        "chosen": sorted(prepared.chosen),
        "data_paths": [os.path.relpath(file, folder.resolve()), str(file)] if file else [],
        "data_sha256": prepared.data_hash,
        "notes": prepared.notes,
    }


@dataclass(frozen=True)
class Stored:
    """An earlier sweep's ``options``, of which it had ``chosen`` some by itself."""

    options: dict[str, Any]
    chosen: list[str]
    data_hash: str

    @classmethod
    def read(cls, path: Path) -> Stored:
        """Read any version, and find the data from wherever this is run."""
        try:
            stored = json.loads(path.read_bytes())
            version = dict(stored).get("version", 1)
            if version == 1:
                stored = _from_version_1(stored, path)
            elif version != VERSION:
                raise ValueError(f"its version, {version}, is newer than this release")
            options = dict(stored["options"])
            places = (path.resolve().parent / place for place in stored["data_paths"])
            if found := next((place.resolve() for place in places if place.is_file()), None):
                named = found == Path(options["data"]).resolve()
                options["data"] = options["data"] if named else str(found)
            return cls(options, list(stored["chosen"]), stored["data_sha256"])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is not the settings.json of a sweep ({error!r})") from error

    def expected_hash(self, overrides: dict[str, Any]) -> str | None:
        """The hash that the data must have, unless ``overrides`` select other values of it."""
        return None if overrides.keys() & _SELECTING else self.data_hash

    def merged(self, overrides: dict[str, Any]) -> Options:
        """The options under ``overrides``, less those that an override has made obsolete."""
        options = self.options | overrides
        ridge = options.get("model") == "krr"
        exact = ridge or str(options.get("width")).lower() in ("inf", "infinity")
        obsolete = set()
        if overrides.keys() - {"data"}:
            # The sweep chooses again, which changes only what depends on the overrides.
            obsolete |= set(self.chosen) - {"target", "features", "categorical"}
        if overrides.keys() & _SELECTING:
            obsolete |= set(self.chosen) - {"target"}
        if "features" in overrides:
            obsolete.add("exclude")
        if "iterations" in overrides:
            obsolete.add("max_iterations")
        obsolete |= set(_DESCENT) if ridge else {"kernel"}
        if exact:
            obsolete |= {"seeds", "method"}
        kept = {name: value for name, value in self.options.items() if name not in obsolete}
        if "target" in overrides:
            for name in ("features", "exclude", "categorical"):
                others = [c for c in kept.get(name) or [] if plain(c) != plain(options["target"])]
                kept[name] = kept.get(name) and (others or None)
        merged = validated(Options, kept | overrides, "options")
        if "iterations" not in overrides and merged.iterations and merged.max_iterations:
            iterations = min(merged.iterations, merged.max_iterations)
            return merged.model_copy(update={"iterations": iterations})
        return merged


def _from_version_1(stored: dict[str, Any], path: Path) -> dict[str, Any]:
    """Version 1 took the row that names the target for the header, and had no categories.
    Its networks had no biases, and it made one draw.

    It recorded neither the folder that it ran in, nor which options it chose. So the data is
    looked for here and above the sweep's folder, and a default value counts as chosen.
    """
    options = Options(**stored["options"])
    folders = [Path.cwd(), *path.resolve().parents] if options.file else []
    reading: dict[str, Any] = {"header": True if options.file else None, "categorical": []}
    reading |= {"bias": False, "draws": 1}
    return stored | {
        "options": stored["options"] | reading,
        "chosen": [*as_by_default(options), "categorical"],
        "data_paths": [str(folder / options.data) for folder in folders],
    }
