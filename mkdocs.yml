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
  - Start:
      - tutorial.md
      - pitfalls.md
      - glossary.md
  - How to:
      - comparing.md
      - reading-a-plane.md
      - shipping.md
      - untidy-data.md
      - embeddings.md
      - search.md
      - tables.md
      - layers.md
      - seeds.md
      - boundary.md
      - classifiers.md
      - performance.md
  - How it works:
      - method.md
      - estimators.md
      - reproduction.md
      - figures/claims.md
      - architecture.md
  - Reference:
      - inputs.md
      - commands.md
      - python-api.md
      - api.md
      - result-format.md
      - encoder-format.md
      - model-format.md
not_in_nav: /figures/
