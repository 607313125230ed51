"""The formats of a figure, drawn by two processes."""

from ibplane.reporting import write_outputs
from tests.reporting.results import decided_result


def test_the_files_do_not_depend_on_the_number_of_jobs(tmp_path):
    alone, together = (write_outputs(decided_result(), tmp_path / f"{jobs}", n_jobs=jobs) for jobs in (1, 2))
    assert [path.read_bytes() for path in alone] == [path.read_bytes() for path in together]
