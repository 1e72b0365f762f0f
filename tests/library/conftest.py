from ..ascendc.conftest import any_compiler, compiler, cpp  # noqa: F401
