from typing import Annotated

import typer

# The words are a compiler's, so none but our own long options may be read as options.
CONTEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


def command(
    words: Annotated[list[str] | None, typer.Argument(metavar="FILES AND FLAGS", show_default=False)] = None,
    print_cmake_dir: Annotated[
        bool, typer.Option("--print-cmake-dir", help="Print the folder to give CMake as ASC_DIR, and exit.")
    ] = False,
) -> None:
    """Build an Ascend C program to run on the simulator: `ascendsim cc add.asc -o demo && ./demo`.

    It takes --npu-arch=dav-2201 or dav-3510, --cce-auto-sync=off, and a compiler's -o, -c, -shared, -D, -U, -I,
    -include, -L and -l. Flags for optimisation and warnings have no effect.
    """
    from ...ascendc import driver

    if print_cmake_dir:
        print(driver.cmake_folder())
    else:
        driver.run(words or [])
