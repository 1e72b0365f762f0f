import shutil
from pathlib import Path

import pytest

from ..ascendc.conftest import any_compiler, compiler  # noqa: F401

HERE = Path(__file__).parent


@pytest.fixture
def edited(tmp_path):
    """A copy of one of the projects beside this file, with each (file, old, new) replacement made."""

    def make(project, *edits):
        top = Path(project).parts[0]
        shutil.copytree(HERE / top, tmp_path / top, dirs_exist_ok=True)
        for name, old, new in edits:
            file = tmp_path / project / name
            assert old in file.read_text()
            file.write_text(file.read_text().replace(old, new))
        return tmp_path / project

    return make
