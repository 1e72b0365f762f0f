"""What the machine is made of: records that compiled code and Python both read, and the handles that kernels hold."""
