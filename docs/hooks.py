"""For MkDocs: the README is the site's first page, and the files that the manual links to come along."""

from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]


def on_files(files: Files, config: Any) -> Files:
    files.append(File.generated(config, "index.md", abs_src_path=str(ROOT / "README.md")))
    for pattern in ("LICENSE", "CHANGELOG.md", "CITATION.cff", "figures/*.*", "notebooks/*.ipynb"):
        for path in ROOT.glob(pattern):
            files.append(File.generated(config, path.relative_to(ROOT).as_posix(), abs_src_path=str(path)))
    return files


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    if page.file.src_uri.startswith("figures/"):
        return markdown.replace("](../docs/", "](../")
    return markdown.replace("](../README.md", "](index.md").replace("](docs/", "](").replace("](../", "](")
