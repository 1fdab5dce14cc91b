"""Reads fsspec URLs, for the binary and for the tasks of a cluster."""
