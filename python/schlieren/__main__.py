"""`python -m schlieren` is the `schlieren` command."""

import os
import sys

from _schlieren import native

if sys.platform == "win32":
    # Windows cannot replace a process, and it gives Ctrl-C to none of NumPy's threads.
    sys.argv[0] = "schlieren"
    sys.exit(native.command())

# The command must not share its process with NumPy's threads, which have started by now.
START = "import sys, _schlieren.native as n; sys.argv[0] = 'schlieren'; sys.exit(n.command())"
os.execv(sys.executable, [sys.executable, "-c", START, *sys.argv[1:]])
