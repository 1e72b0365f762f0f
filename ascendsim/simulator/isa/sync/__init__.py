"""Flags, barriers, buffers and queues."""
