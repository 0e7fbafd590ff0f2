"""Where the manual is on this laptop, so that a message can point at it with no internet."""

from pathlib import Path


def manual_page(name: str) -> Path:
    """A wheel carries the checkout's docs folder under another name: see pyproject.toml."""
    beside_us = Path(__file__).parent.parent
    installed = beside_us / "bugbot_manual"
    return (installed if installed.is_dir() else beside_us / "docs") / f"{name}.md"
