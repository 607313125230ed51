"""One piece of work on this checkout and on another, such as an earlier release, that $IBPLANE_PEER names."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT, PEER = str(Path(__file__).parents[1]), os.environ.get("IBPLANE_PEER")
PAIRS = int(os.environ.get("IBPLANE_PAIRS", 3))  # of runs, one of each checkout

# The library comes from the checkout under test, and the benchmark from this one.
_SCRIPT = """
import importlib, json, sys
checkout, root, module, call = sys.argv[1:]
sys.path.insert(0, checkout)
import ibplane
sys.path[0] = root
print(json.dumps(eval(call, vars(importlib.import_module(module)))))
"""


def beside_peer(module: str, call: str) -> tuple[float, list[float], list[float]]:
    """The median ratio of our time to the peer's over alternating runs, and the median figures of each.

    `call` is evaluated in the benchmark `module`, in a new process. It gives numbers, the seconds first.
    """

    def figures(checkout: str) -> list[float]:
        command = [sys.executable, "-c", _SCRIPT, checkout, ROOT, module, call]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    if PEER is None:
        sys.exit("set IBPLANE_PEER to the checkout of another version")
    pairs = np.array([[figures(ROOT), figures(PEER)] for _ in range(PAIRS)])
    ours, theirs = np.median(pairs, axis=0).tolist()
    return float(np.median(pairs[:, 0, 0] / pairs[:, 1, 0])), ours, theirs
