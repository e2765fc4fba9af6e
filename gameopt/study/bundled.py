"""The study files that are bundled with gameopt."""

from pathlib import Path


def find_bundled_studies() -> dict[str, Path]:
    """Return the path of each bundled study file, by name."""
    package_directory = Path(__file__).parent.parent
    directory = package_directory / "studies"
    if not directory.is_dir():  # In an editable install they are next to the package.
        directory = package_directory.parent / "studies"
    return {path.stem: path for path in sorted(directory.glob("*.toml"))}
