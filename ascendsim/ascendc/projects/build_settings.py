"""What a project's CMake files, and its repository's configuration, say about how it is built."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...chips import ASCEND_910B, ASCEND_950

SOCS = {ASCEND_910B: ("ascend910b", "ascend910_93"), ASCEND_950: ("ascend950", "ascend910_95")}
_REPOSITORY_SETTINGS = "scripts/kernel/binary_config/ascendc_config.json"
_KEYWORD = re.compile(r"[A-Z][A-Z_]+")
_WITHOUT_FLUSH = frozenset(("--cce-no-dcache-flush", "-cce-aicore-dcci-before-kernel-end=false"))
_TRUE = ("true", "on", "1")


def text_of(file: Path) -> str:
    return file.read_text("utf-8-sig", errors="replace") if file.is_file() else ""


def _commands(folder: Path) -> Iterator[dict[str, list[str]]]:
    """Each command of the project's CMake files, as the words after each of its keywords."""
    for part in (".", "op_host", "op_kernel"):
        text = re.sub(r"#.*", "", text_of(folder / part / "CMakeLists.txt"))
        for arguments in re.findall(r"\w\s*\(([^()]*)\)", text):
            words: list[str] = []
            command = {"": words}
            for word in arguments.replace('"', " ").split():
                if _KEYWORD.fullmatch(word) and word not in ("TRUE", "FALSE", "ON", "OFF", "ALL"):
                    words = command.setdefault(word, [])
                else:
                    words.append(word)
            yield command


def _commands_for(folder: Path, op_type: str, architecture: int) -> Iterator[dict[str, list[str]]]:
    for command in _commands(folder):
        units = command.get("COMPUTE_UNITS") or command.get("COMPUTE_UNIT") or SOCS[architecture]
        owner = (command.get("OP_TYPE") or command.get("OP_NAME") or command[""] or [op_type])[0]
        is_anothers = owner != op_type and owner != "ALL" and owner[0].isupper()
        if not is_anothers and {unit.lower() for unit in units} & set(SOCS[architecture]):
            yield command


def dependencies(folder: Path) -> list[str]:
    return [name for command in _commands(folder) for name in command.get("DEPENDENCIES", ())]


def tiling_folders(folder: Path, architecture: int) -> list[str]:
    """The subfolders of op_host that CMake pairs with this chip, which may be another chip's."""
    words = {key: it for command in _commands(folder) for key, it in command.items()}
    pairs = zip(words.get("SUPPORT_COMPUTE_UNIT", ()), words.get("SUPPORT_TILING_DIR", ()), strict=False)
    return [subfolder for unit, subfolder in pairs if unit in SOCS[architecture]]


def kernel_files(folder: Path, op_type: str, architecture: int) -> list[Path]:
    return [
        folder.joinpath("op_kernel", *command.get("KERNEL_DIR", ())[:1], name)
        for command in _commands_for(folder, op_type, architecture)
        for name in command.get("KERNEL_SRC") or command.get("KERNEL_FILE") or []
    ]


def _repository_setting(repository: Path | None, op_type: str, architecture: int, key: str) -> Any:
    """An operator's setting for this chip, or None."""
    for line in text_of(repository / _REPOSITORY_SETTINGS).splitlines() if repository else ():
        # The vendor's scripts read it by lines too, and it is not always valid JSON as a whole.
        found = re.search(rf'"name"\s*:\s*"{op_type}".*"{key}"\s*:\s*(true|false|\{{[^}}]*\}})', line)
        socs = [soc for soc in SOCS[architecture] if f'"{soc}"' in line]
        if found and socs:
            setting = json.loads(found[1])
            return setting if isinstance(setting, bool) else setting.get(socs[0])
    return None


def compiler_options(folder: Path, repository: Path | None, op_type: str, architecture: int) -> list[str]:
    """The words that the project's build adds to the command for its kernel."""
    listed = _repository_setting(repository, op_type, architecture, "compile_options") or []
    commands = _commands_for(folder, op_type, architecture)
    return [*" ".join(listed).split(), *(word for it in commands for word in it.get("OPTIONS", ()))]


def flushes_cache(options: Iterable[str]) -> bool:
    """Whether the scalar unit's cache is written back at the kernel's end."""
    return _WITHOUT_FLUSH.isdisjoint(options)


def kernel_defines(options: Iterable[str]) -> dict[str, str]:
    matches = (re.fullmatch(r"-D(\w+)(?:=([^$]*))?", option) for option in options)
    return {match[1]: match[2] or "1" for match in matches if match}


def auto_sync(folder: Path, repository: Path | None, op_type: str, architecture: int) -> tuple[bool, str] | None:
    """The setting and the file that gives it, if any does."""
    for command in _commands_for(folder, op_type, architecture):
        options = re.findall(r"--cce-auto-sync=(\w+)", " ".join(command.get("OPTIONS", ())))
        if settings := command.get("AUTO_SYNC") or options:
            return settings[-1].lower() in _TRUE, "CMakeLists.txt"
    setting = _repository_setting(repository, op_type, architecture, "auto_sync")
    return None if setting is None else (setting, Path(_REPOSITORY_SETTINGS).name)
