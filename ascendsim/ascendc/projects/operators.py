"""A project as an Operator: its tiling is the project's own, and so is its kernel."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import as_flag
from ...chips import ARCHITECTURES, ASCEND_910B, Chip
from ...operators import Operator
from ...results import Plan
from ...simulator.language import Device
from ..building import Unit
from ..compilers import find_compiler
from ..kernels import PathLike, assumption, checked_defines, checked_folders, checked_path
from . import build_settings
from .binding import Binder, Reference
from .compiling import Options
from .definitions import Definition
from .host import Host
from .launching import SYSTEM_WORKSPACE_BYTES, Launch
from .layout import Layout, opbase_folders
from .tiling import Call, Tiling
from .toolkit import other_names
from .variants import Variant, dtype_defines


@dataclass(frozen=True, kw_only=True)
class Settings:
    folder: Path
    name: str | None
    reference: Callable[..., Any] | None
    defines: Mapping[str, str]
    include: tuple[Path, ...]
    auto_sync: bool | None
    architecture: int | None
    compiler: PathLike | None
    updates: tuple[str, ...] = ()


class Project:
    """Each part is built when it is first needed, and again when one of its files has changed."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._lock = settings, threading.RLock()
        self.layout = Layout(settings.folder, settings.name)
        self._own_include, self._late_include = opbase_folders(settings.include)
        self._hosts: dict[int, Host] = {}
        self._variants: dict[tuple[Any, ...], Variant] = {}
        named = [settings.architecture] if settings.architecture else self.layout.architectures()
        self.architecture = named[0] if len(named) == 1 else None
        self.definition = self.host(self.architecture or ASCEND_910B).definition
        self.definition.changed_inputs(settings.updates)  # which refuses a wrong name now
        self.reference = Reference(settings.reference, self.definition)

    def __reduce__(self) -> tuple[Any, ...]:
        return Project, (self._settings,)

    def host(self, architecture: int) -> Host:
        __tracebackhide__ = True
        with self._lock:
            if architecture not in self._hosts or not self._hosts[architecture].library.is_current():
                folders = (*self._own_include, *self.layout.host_include())
                options = Options(self._settings.defines, folders, self._late_include)
                compiler = find_compiler(self._settings.compiler)
                self._hosts[architecture] = Host(compiler, self.layout, architecture, options)
                self._variants = {key: it for key, it in self._variants.items() if key[0] != architecture}
            return self._hosts[architecture]

    def _auto_sync(self, architecture: int) -> tuple[bool, str | None]:
        """The setting, and the project's file that gives it."""
        if self._settings.auto_sync is not None:
            return self._settings.auto_sync, None
        layout = self.layout
        return build_settings.auto_sync(layout.folder, layout.repository, layout.op_type, architecture) or (True, None)

    def variant(self, host: Host, tiling: Tiling) -> Variant:
        __tracebackhide__ = True
        layout, architecture = self.layout, host.architecture
        auto_sync = self._auto_sync(architecture)[0]
        key = architecture, tiling.combination[1:], tiling.key, tiling.deterministic, auto_sync
        with self._lock:
            if key not in self._variants or not self._variants[key].survey.files.is_current():
                source = layout.kernel_source(architecture, host.definition.kernel_file)
                defines = dtype_defines(host.definition, tiling.combination)
                options = layout.compiler_options(architecture)
                defines |= build_settings.kernel_defines(options)
                unit = Unit(
                    source=source,
                    architecture=architecture,
                    defines={**defines, "DETERMINISTIC_MODE": str(int(tiling.deterministic)), **self._settings.defines},
                    include=(*self._own_include, *layout.kernel_include(source)),
                    auto_sync=auto_sync,
                    flags=tuple(f"-idirafter{it}" for it in (other_names(), *self._late_include)),
                )
                self._variants[key] = Variant(host, unit, tiling.key, self._settings.compiler)
                self._variants[key].kernel.flushes_cache = build_settings.flushes_cache(options)
            return self._variants[key]

    def _tiled(self, chip: Chip, arguments: Mapping[str, Any]) -> tuple[Host, Tiling]:
        __tracebackhide__ = True
        host = self.host(self.architecture or chip.architecture or ASCEND_910B)
        chip = replace(chip, architecture=host.architecture)
        return host, Call(host, chip, arguments, self.reference, self._settings.updates).tiling()

    def plan(self, chip: Chip, /, **arguments: Any) -> Plan:
        __tracebackhide__ = True
        host, tiling = self._tiled(chip, arguments)
        variant = self.variant(host, tiling)
        auto_sync, file = self._auto_sync(host.architecture)
        reasons = [*tiling.reasons, assumption(auto_sync) + f" {file} says so." * bool(file)]
        if template := variant.instance.arguments:
            reasons.append(f"The tiling key selects {', '.join(f'{name}={it}' for name, it in template.items())}.")
        if tiling.blocks > chip.cores:
            reasons.append(f"Its {tiling.blocks} blocks take turns on the {chip.cores} cores.")
        if tiling.workspace_bytes:
            own = max(tiling.workspace_bytes - SYSTEM_WORKSPACE_BYTES, 0)
            reasons.append(
                f"The workspace has {tiling.workspace_bytes} bytes, which leaves {own} after the system's 16 MiB."
            )
        return Plan(
            cores_used=min(tiling.blocks, chip.cores),
            path=f"key {tiling.key}",
            tiling=variant.fields(tiling.data),
            tiling_key=tiling.key,
            reasons=tuple(reasons),
        )

    def launch(self, device: Device, plan: Plan, /, **arguments: Any) -> tuple[np.ndarray, ...]:
        __tracebackhide__ = True
        host, tiling = self._tiled(device.chip, arguments)  # the host's answers are kept, so it does not run again
        launch = Launch(device, host.definition, tiling, arguments, self._settings.updates)
        return launch.run(self.variant(host, tiling), host.architecture)


@dataclass(frozen=True, kw_only=True)
class ProjectOperator(Operator):
    """`definition` lets `fuzz` draw the dtypes."""

    definition: Definition = field(repr=False)


def operator(
    folder: PathLike,
    *,
    reference: Callable[..., Any] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    defines: Mapping[str, Any] | None = None,
    include: PathLike | Iterable[PathLike] | None = None,
    auto_sync: bool | None = None,
    architecture: int | None = None,
    name: str | None = None,
    compiler: PathLike | None = None,
    updates: str | Sequence[str] = (),
) -> Operator:
    """The project in `folder`, which holds op_host and op_kernel, as an operator for `simulate`, `judge` and the rest.

    Its inputs are the call's arguments, and its attributes, `deterministic` and `formats` are keywords.
    reference: what is right. It is given the inputs and attributes that it names.
    rtol, atol: a float is also right if |observed - expected| <= atol + rtol * |expected|.
    defines, include: as the compiler's -D and -I, for the host files and the kernel.
    auto_sync: by default as the project's own build sets it, and otherwise True.
    architecture: ASCEND_910B or ASCEND_950. By default that of each call's chip, among those of the definition.
    name: the operator's type, where the folder defines several.
    compiler: as for `kernel`.
    updates: inputs that the kernel changes though they are not outputs. Their changed copies follow the outputs.
    """
    __tracebackhide__ = True
    if reference is not None and not callable(reference):
        raise TypeError(f"reference must be a function, not {reference!r:.60}")
    if not isinstance(name, str | None):
        raise TypeError(f"name must be an operator's type, such as 'AddCustom', not {name!r:.60}")
    names = [updates] if isinstance(updates, str) else updates
    if not isinstance(names, Sequence) or not all(isinstance(it, str) for it in names):
        raise TypeError(f"updates must be a list of inputs' names, such as ['accum'], not {updates!r:.60}")
    if architecture not in (None, *ARCHITECTURES):
        raise ValueError(f"architecture must be one of {list(ARCHITECTURES)}, not {architecture!r}")
    settings = Settings(
        folder=checked_path("folder", folder),
        name=name,
        reference=reference,
        defines=checked_defines(defines),
        include=checked_folders(include),
        auto_sync=None if auto_sync is None else as_flag("auto_sync", auto_sync),
        architecture=architecture,
        compiler=compiler,
        updates=tuple(names),
    )
    project = Project(settings)
    return ProjectOperator(
        name=project.definition.op_type,
        bind=Binder(project.definition),
        tiling=project.plan,
        launch=project.launch,
        architecture=project.architecture,
        reference=project.reference,
        rtol=rtol,
        atol=atol,
        definition=project.definition,
    )
