"""Print each dependency of pyproject.toml pinned to its lowest version, as constraints for pip."""

import re
import tomllib
from pathlib import Path


def main() -> None:
    text = (Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8")
    project = tomllib.loads(text)["project"]
    groups = (project["dependencies"], *project["optional-dependencies"].values())
    for requirement in sorted({requirement for group in groups for requirement in group}):
        found = re.match(r"([\w-]+)(?:\[.*\])?>=([\d.]+)", requirement)
        if found is None:
            raise SystemExit(f"Give {requirement} a lowest version in pyproject.toml.")
        print(f"{found[1]}=={found[2]}")


if __name__ == "__main__":
    main()
