"""What host code sees under the mode: the packages, and a device called npu."""
