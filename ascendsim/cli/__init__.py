"""The `ascendsim` command. `docs/command-line.md` is the guide."""

import importlib
import pkgutil
from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated

import typer

from . import commands
from .console import BAD_USAGE, tolerate_any_encoding
from .errors import print_error

__all__ = ["main"]

_WIDEST_HELP = 120


def _root(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Run Huawei Ascend NPU kernels on the CPU, and find where and why they go wrong.

    Exits with 0 when clean, 1 for findings or a mismatch, and 2 for bad usage or input. Start with `ascendsim demo`.
    """
    if show_version:
        print(f"ascendsim {version('ascendsim')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())
        raise typer.Exit(BAD_USAGE)


def _application() -> typer.Typer:
    # Plain help, because rich's takes a fifth of the command's start-up to import and draw.
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": _WIDEST_HELP}
    application = typer.Typer(add_completion=False, rich_markup_mode=None, context_settings=settings)
    application.callback(invoke_without_command=True)(_root)
    for module in pkgutil.iter_modules(commands.__path__):
        if not module.name.startswith("_"):
            loaded = importlib.import_module(f"{commands.__name__}.{module.name}")
            summary, context = loaded.command.__doc__.partition("\n")[0], getattr(loaded, "CONTEXT", None)
            application.command(module.name, short_help=summary, context_settings=context)(loaded.command)
    return application


def main(words: Sequence[str] | None = None) -> int:
    """Run the command in `words`, by default the process's own, and return its exit status."""
    tolerate_any_encoding()
    try:
        command = typer.main.get_command(_application())
        return command.main(words, prog_name="ascendsim", standalone_mode=False) or 0
    except Exception as error:
        print_error(error)
        return BAD_USAGE
