"""The opcodes of `vector_op`, `scalar_op` and `fold_op`, for kernels that run a list of instructions."""

from .machine.opcodes import opcode

__all__ = ["opcode"]
