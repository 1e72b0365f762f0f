from tests.ascendc.conftest import any_compiler, compiler, cpp

__all__ = ["any_compiler", "compiler", "cpp"]
