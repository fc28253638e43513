"""`python -m schlieren` is the `schlieren` command."""

import os
import sys

# The command must not share its process with NumPy's threads, which have started by now.
START = "import sys, _schlieren.native as n; sys.argv[0] = 'schlieren'; sys.exit(n.command())"
os.execv(sys.executable, [sys.executable, "-c", START, *sys.argv[1:]])
