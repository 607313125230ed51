"""Every benchmark in turn, each in a process of its own: `python -m benchmarks`."""

import subprocess
import sys

for name in (
    "boundary",
    "classifiers",
    "schemes",
    "vectors",
    "search",
    "tables",
    "information",
    "layers",
    "reading",
    "speed",
    "scale",
    "validity",
    "codes",
    "coverage",
    "shipping",
    "decisions",
):
    print(f"\n## {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
