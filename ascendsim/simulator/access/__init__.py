"""The events of an instruction, which it states once and which every check and the trace consume.

`memory` has what it reads and writes, `flow` where its bytes come from, and `signals` what it signals and waits for.
"""
