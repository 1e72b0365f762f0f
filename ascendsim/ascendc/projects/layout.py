"""Which files make up an operator, and where the vendor's build would find the headers that they include."""

import os
import re
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from ...chips import ASCEND_910B, ASCEND_950
from ..errors import BuildError
from . import build_settings
from .build_settings import text_of
from .toolkit import forwarding

_SUFFIXES = (".cpp", ".cc", ".cxx", ".asc")
_NOT_HOST = re.compile(r"(^|/)(op_api|config|tests?|build|build_out)/|aclnn_|fallback")
_FOLDERS = {
    ASCEND_910B: re.compile(r"(arch22|arch32|ascend910b|ascend910_93)/"),
    ASCEND_950: re.compile(r"(arch35|ascend950|ascend910_95)/"),
}
_ANY_CHIPS_FOLDER = re.compile(r"(^|/)(arch\d+|ascend\d\w*)/")
_FOR_THE_950 = re.compile(r"arch35|regbase|_apt\b")
_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"\n]+)"', re.MULTILINE)
_COMMON = ("common/inc", "common/include", "utils/inc")
_MOST_ASCENTS = 6  # of "../" in an include


def code_of(file: Path) -> str:
    return _COMMENT.sub(lambda match: match[1] or " ", text_of(file))


def squeezed(name: str) -> str:
    """The same for MaxPool3DGrad and for max_pool3d_grad."""
    return name.replace("_", "").lower()


def _sources(folder: Path, architecture: int | None, shared: Container[str] = ()) -> Iterator[tuple[Path, str]]:
    """Each with its path within the folder. Those in another chip's subfolder are left out, unless it is `shared`."""
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder).as_posix()
        is_anothers = architecture and _ANY_CHIPS_FOLDER.search(name) and not _FOLDERS[architecture].search(name)
        is_taken = not is_anothers or name.partition("/")[0] in shared
        if file.suffix in _SUFFIXES and is_taken and not _NOT_HOST.search(name):
            yield file, name


def _existing(folders: Iterable[Path]) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(it for it in folders if it.is_dir()))


class Layout:
    """One operator's place in a folder with op_host and op_kernel, which may hold several."""

    def __init__(self, folder: Path, name: str | None) -> None:
        for part in ("op_host", "op_kernel"):
            if not (folder / part).is_dir():
                problem = f"has no {part}" if folder.is_dir() else "is a file" if folder.exists() else "does not exist"
                raise FileNotFoundError(f"folder must hold op_host and op_kernel, and {folder} {problem}")
        self.folder = folder
        self.repository = next((it for it in folder.parents if _existing(it / common for common in _COMMON)), None)
        self._defined = {
            op_type: file
            for file, _ in reversed(list(_sources(folder / "op_host", None)))
            for op_type in re.findall(r"\bOP_ADD\s*\(\s*(\w+)", code_of(file))
        }
        self.op_type = self._chosen(name)
        self.definition = self._defined[self.op_type]

    def _chosen(self, name: str | None) -> str:
        if not self._defined:
            raise BuildError(f"no source file in {self.folder / 'op_host'} defines an operator with OP_ADD")
        wanted = squeezed(name or self.folder.name)
        chosen = [it for it in self._defined if squeezed(it) == wanted or (not name and len(self._defined) == 1)]
        if not chosen:
            known = ", ".join(sorted(self._defined))
            raise ValueError(f"name must be one of the operators of {self.folder} ({known}), not {name!r}")
        return chosen[0]

    def architectures(self) -> list[int]:
        """Those that the definition names a chip of."""
        named = set(re.findall(r"\bascend\w+", code_of(self.definition).lower()))
        return [architecture for architecture, socs in build_settings.SOCS.items() if named & set(socs)]

    def compiler_options(self, architecture: int) -> list[str]:
        return build_settings.compiler_options(self.folder, self.repository, self.op_type, architecture)

    def neighbour(self, name: str) -> Path | None:
        """Another operator's folder: beside this one, or else anywhere in the repository."""
        roots = [self.folder.parent.parent, self.repository] if self.repository else []
        places = (self.folder.parent / name, *(it for root in roots for it in sorted(root.glob(f"*/{name}"))))
        return next((it for it in places if _existing([it / "op_kernel", it / "op_host"])), None)

    @cached_property
    def dependencies(self) -> list[Path]:
        folders = [self.folder]
        for folder in folders:
            for found in map(self.neighbour, filter(str.isidentifier, build_settings.dependencies(folder))):
                folders += [found] if found and found not in folders else []
        if not any(self._tiles(file) for it in folders for file, _ in _sources(it / "op_host", None)):
            folders += islice(self._others_that_tile(), 1)
        return folders[1:]

    def _tiles(self, file: Path) -> bool:
        return bool(re.search(rf"\bIMPL_OP(_OPTILING)?\s*\(\s*{self.op_type}\s*\)|\bSetTiling\s*\(", code_of(file)))

    def _others_that_tile(self) -> Iterator[Path]:
        """The vendor links all its operators' host code into one library, so any of them may register a tiling."""
        for host in sorted(self.repository.glob("*/*/op_host")) if self.repository else ():
            if any(f"IMPL_OP_OPTILING({self.op_type})" in text_of(file) for file, _ in _sources(host, None)):
                yield host.parent

    def host_sources(self, architecture: int) -> tuple[list[Path], list[Path]]:
        """Those that are surely the operator's, and those to take only for a function that these lack."""
        mention = re.compile(rf"\b{self.op_type}\b")
        registration = re.compile(rf'\b(IMPL_OP|REGISTER_)\w*\s*\(\s*"?{self.op_type}(_\d+)?\b')
        sure, spare = [self.definition], list[Path]()
        for folder in (self.folder, *self.dependencies):
            shared = build_settings.tiling_folders(folder, architecture)
            for file, name in _sources(folder / "op_host", architecture, shared):
                code = code_of(file)
                if file == self.definition or re.search(r"\bOP_ADD\s*\(", code):
                    continue
                is_for_the_chip = architecture == ASCEND_950 or not _FOR_THE_950.search(name)
                is_own = folder == self.folder and (len(self._defined) == 1 or bool(mention.search(code)))
                (sure if is_for_the_chip and (is_own or registration.search(code)) else spare).append(file)
        if not any(map(self._tiles, sure)):
            sure += islice(filter(self._tiles, spare), 1)
        common = sorted(self.repository.glob("common/src/op_host/*.cpp")) if self.repository else []
        return sure, [*(file for file in spare if file not in sure), *common]

    def _common(self) -> list[Path]:
        return [self.repository / it for it in _COMMON] if self.repository else []

    def host_include(self) -> tuple[Path, ...]:
        around = [self.folder, self.folder / "op_kernel", self.folder.parent, *filter(None, [self.repository])]
        common = [it / part for it in self._common() for part in ("", "op_host", "op_api")]
        borrowed = [it / "op_host" for it in self.dependencies]
        # "op_host/x.h" is the repository's common header, even where the operator has one of that name.
        return _existing([self.folder / "op_host", *self._common(), *around, *common, *borrowed])

    def kernel_source(self, architecture: int, stem: str | None) -> Path:
        """`stem` is the definition's opFile."""
        kernels = self.folder / "op_kernel"
        for file in build_settings.kernel_files(self.folder, self.op_type, architecture):
            if file.is_file():
                return file

        def merits(file: Path, name: str) -> tuple[bool, ...]:
            functions = map(squeezed, re.findall(r"\bvoid\s+(\w+)\s*\(", code := code_of(file)))
            return (
                bool(_FOLDERS[architecture].search(name)) and "__global__" in code,
                file.stem == stem,
                squeezed(file.stem) == squeezed(self.op_type),
                squeezed(self.op_type) in functions,
                "__global__" in code and (architecture == ASCEND_950 or not _FOR_THE_950.search(name)),
            )

        best = max(_sources(kernels, architecture), key=lambda it: merits(*it), default=None)
        if not best or not any(merits(*best)):
            raise BuildError(f"no source file in {kernels} has a __global__ function for {self.op_type}")
        return best[0]

    def _staged(self, include: str) -> Path | None:
        """The vendor's build copies each op_kernel to a folder named for its operator, beside one named inc."""
        parts = [it for it in Path(os.path.normpath(include)).parts if it != ".."]
        if len(parts) < 2:
            return None
        name, rest = parts[0], Path(*parts[1:])
        if name == "inc":
            places = [it / part for it in self._common() for part in ("op_kernel", "kernel", "")]
        else:
            neighbour = self.neighbour(name) if name.isidentifier() else None
            places = [neighbour / "op_kernel", neighbour] if neighbour else []
        return next((it / rest for it in places if (it / rest).is_file()), None)

    def kernel_include(self, source: Path) -> tuple[Path, ...]:
        folders = _existing(
            [source.parent, self.folder / "op_kernel", *self._common(), *(it / "kernel" for it in self._common())]
        )
        deep = Path(*["staged"] * _MOST_ASCENTS)
        targets: dict[str, Path] = {str(deep / "entry.h"): source}  # which makes the folder exist
        files = [source]
        for file in files:
            for include in _INCLUDE.findall(code_of(file)):
                found = next((it / include for it in (file.parent, *folders) if (it / include).is_file()), None)
                place = os.path.normpath(deep / include)
                if not found and include.startswith("../") and not place.startswith(".."):
                    if found := self._staged(include):
                        targets[place] = found
                files += [found.resolve()] if found and found.resolve() not in files else []
        return *folders, forwarding(targets) / deep


def opbase_folders(include: Iterable[Path]) -> tuple[tuple[Path, ...], tuple[Path, ...]]:
    """The user's own folders, and those of any checkout of opbase among them.

    The latter are searched after our headers, since their small ones need the toolkit's libraries.
    """
    own, late = [], []
    for folder in include:
        nearby = (folder, *folder.parents[:3])
        if root := next((it for it in nearby if (it / "include/op_common/op_host").is_dir()), None):
            late += [
                root / top / part for top in ("include", "pkg_inc") for part in ("", "op_common", "op_common/op_host")
            ]
        else:
            own.append(folder)
    return tuple(own), _existing(late)


def opbase_sources(folders: Iterable[Path]) -> list[Path]:
    """What the toolkit's library is built from, given the folders of its headers."""
    roots = (it.parent / "src/op_common" for it in folders if it.name == "include")
    return [file for root in roots for file in sorted(root.rglob("*.cpp"))]
