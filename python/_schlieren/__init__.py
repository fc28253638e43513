"""The compiled part of `schlieren`, which is not for direct use.

It is a package of its own so that the `schlieren` command starts without NumPy, whose threads would
take the command's signals.
"""
