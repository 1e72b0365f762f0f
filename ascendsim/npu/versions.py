"""Which packages are installed, without importing them."""

import importlib.metadata


def installed(*packages: str) -> dict[str, str]:
    """The version of each of these packages that is installed."""
    found = (next(iter(importlib.metadata.distributions(name=package)), None) for package in packages)
    return {package: it.version for package, it in zip(packages, found, strict=True) if it}
