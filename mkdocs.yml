site_name: ibplane
theme: readthedocs
use_directory_urls: false
hooks: [docs/hooks.py]
exclude_docs: |
  *.py
  __pycache__/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions: [tables]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            docstring_section_style: list
            show_root_heading: true
            show_source: false
            filters: ["!^_"]
nav:
  - index.md
  - Tasks:
      - first-analysis.md
      - comparing.md
      - untidy-data.md
      - shipping.md
      - embeddings.md
      - search.md
      - tables.md
      - layers.md
      - classifiers.md
      - reading-a-plane.md
      - performance.md
  - Method:
      - method.md
      - estimators.md
      - boundary.md
      - reproduction.md
      - figures/claims.md
  - Reference:
      - glossary.md
      - inputs.md
      - commands.md
      - python-api.md
      - api.md
      - result-format.md
      - model-format.md
      - encoder-format.md
      - architecture.md
not_in_nav: /figures/
