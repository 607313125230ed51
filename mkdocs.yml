site_name: ibplane
theme: readthedocs
extra_css: [site.css]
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
  - For a researcher:
      - reading-a-plane.md
      - comparing.md
      - seeds.md
      - figures-and-tables.md
      - mutual-information.md
      - layers.md
      - boundary.md
  - For an engineer:
      - tutorial.md
      - pitfalls.md
      - shipping.md
      - tables.md
      - embeddings.md
      - search.md
      - classifiers.md
  - Reference:
      - glossary.md
      - commands.md
      - python-api.md
      - api.md
      - inputs.md
      - columns.md
      - performance.md
      - result-format.md
      - encoder-format.md
      - model-format.md
      - CHANGELOG.md
  - How it works:
      - method.md
      - estimators.md
      - reproduction.md
      - figures/claims.md
      - architecture.md
not_in_nav: /figures/
