"""What an instruction tells the machine. The checks and the trace consume it."""
