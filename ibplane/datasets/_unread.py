"""Formats that are known by their first bytes but are not read, each with its remedy."""

import re
from collections.abc import Iterable

_SAVE = "numpy.savez('data.npz', X={}, y=labels)"
_TORCH = "PyTorch's pickle, which is never loaded; make an .npz of it: " + _SAVE.format(
    "torch.load(path, weights_only=True).float().numpy()"
)
_REMEDIES = {
    rb"\xd0\xcf\x11\xe0": "an old or locked Office file; save it as xlsx or CSV",
    rb"\x80\x02\x8a\x0al\xfc\x9c": _TORCH,
    rb"\x80[\x02-\x05]": "a pickle, which is never loaded; save the data as CSV, Parquet or .npz",
    rb'(?s).{4}\0{4}\s*\{\s*"': "in the safetensors format, which is not read; make an .npz of it: "
    "numpy.savez('data.npz', **safetensors.numpy.load_file(path))",
    rb"MATLAB 7\.3": "in the format of MATLAB 7.3, which is not read; make an .npz of it: "
    + _SAVE.format("h5py.File(path)['X'][:]"),
    rb"%%MatrixMarket": "in the Matrix Market format, which is not read; make an .npz of it: "
    "scipy.sparse.save_npz('X.npz', scipy.io.mmread(path).tocsr())",
    rb"\0\0\x08[\x01-\x04]\0": "in MNIST's IDX format, which is not read; make an .npz of it: "
    + _SAVE.format("idx2numpy.convert_from_file(path)"),
    rb"RD[XA][23]\n|X\n\0\0\0[\x02\x03]": "R's own format, which is not read; in R, save it with write.csv",
    rb"\$FL[23]@": "SPSS's, which is not read; convert it: pandas.read_spss(path).to_csv('data.csv')",
    rb"<stata_dta>|[qrs][\x01\x02]\x01\0": "Stata's, which is not read; convert it: "
    "pandas.read_stata(path).to_csv('data.csv')",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": "SAS's, which is not read; convert it: "
    "pandas.read_sas(path).to_csv('data.csv')",
    rb"Obj\x01|CDF[\x01\x02]": "Avro or NetCDF, which is not read; export the data as CSV or Parquet",
    rb"%PDF-|SQLite format 3|\x89PNG|\xff\xd8\xff": "not text or a table; export the data as CSV",
    rb"7z\xbc\xaf|Rar!\x1a": "compressed in a way that is not read; unpack it",
    rb"(?s)PK\x03\x04.{26}mimetype": "an OpenDocument; save it as xlsx or CSV",
    rb"version https://git-lfs": "a pointer of Git LFS; fetch the data with git lfs pull",
}


def refuse_unread(start: bytes, zipped: Iterable[str]) -> None:
    """By a file's first bytes, and the names in it if it is a zip archive."""
    found = [what for magic, what in _REMEDIES.items() if re.match(magic, start)]
    if found := found or [_TORCH for name in zipped if name.endswith("/data.pkl")]:
        raise ValueError(f"the file is {found[0]}")
