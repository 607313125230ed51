"""Result files of earlier releases. Nothing else knows what they lack."""

from contextlib import suppress
from typing import Any

from ibplane.schemes import built_in


def kind_of_old_file(content: dict[str, Any]) -> str:
    """Before format 3, a file did not say."""
    return "layers" if "layers" in content else "search" if "limit" in content else "plane"


def upgrade_planes(content: dict[str, Any]) -> None:
    """Add the fields whose default would not keep the file's meaning. No stored value changes."""
    content["dataset"].setdefault("kind", "texts")  # the first release read nothing else
    for plane in content["planes"].values():
        for name, path in plane["schemes"].items():
            with suppress(ValueError):  # it is the user's own scheme
                path.setdefault("takes", built_in(name).takes)
                path.setdefault("built_in", True)
    if held_out := content["planes"].get("held-out"):
        if held_out["reference"]["source"] == "user":
            held_out["reference"].setdefault("name", "your own")
        for choice in held_out.get("recommendations", {}).values():
            path = held_out["schemes"][choice["scheme"]]
            if path.get("stored_bits"):
                choice.setdefault("stored_bits", path["stored_bits"][path["sizes"].index(choice["size"])])
        # A call from Python did not say what it was for, but several schemes are a comparison.
        command = content.get("command")
        asked = command.startswith("ibplane compare") if command else len(held_out["schemes"]) > 1
        content["compared"] = asked and "recommendations" in held_out
