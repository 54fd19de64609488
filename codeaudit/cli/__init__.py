"""Click commands: the only code that prints or exits.

Importing this package tunes the process for them, before anything heavy is imported.
"""

import atexit
import gc
import os

# Modules and results are many small objects that live to the end. The collector would visit them
# again and again, and once more on the way out.
gc.set_threshold(500_000)
atexit.register(gc.freeze)
# Each worker has one core, for which numpy's own threads would compete.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Where workers start afresh, they must not import from the scanned directory.
os.environ["PYTHONSAFEPATH"] = "1"
# Nor may Windows take a git.exe from there.
os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
# Once glibc has freed a block this large, it keeps freed memory for reuse. Otherwise every batch's
# arrays are paged in anew.
bytes(30_000_000)
