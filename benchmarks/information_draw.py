"""Draw the samples of bmi's 40 tasks (Czyż et al., 2023) for `benchmarks.information`.

bmi needs older versions of NumPy and SciPy than ibplane does, so this runs in an environment of its own:

    python -m venv bmi-env
    bmi-env/bin/pip install benchmark-mi jax==0.4.23 jaxlib==0.4.23 "scipy==1.11.*" "numpy<2"
    bmi-env/bin/python benchmarks/information_draw.py bmi-samples
"""

import sys
from pathlib import Path

import bmi
import numpy as np

ROWS = 10_000

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for name, task in bmi.benchmark.BENCHMARK_TASKS.items():
        x, y = task.sample(ROWS, seed=0)
        np.savez(folder / f"{name}.npz", x=x, y=y, bits=task.mutual_information / np.log(2))
