# `make docs` fills build/manual and builds the site. Any warning, as for a broken link, fails it.
site_name: sas-openml
docs_dir: build/manual
site_dir: build/site
use_directory_urls: false
theme: {name: readthedocs, highlightjs: false}
not_in_nav: CREDITS.md
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions:
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            show_labels: false
            filters: ["!^_"]
nav:
  - README.md
  - Read the answer:
      - docs/results.md
      - docs/benchmark.md
      - docs/speed.md
  - Ask your own question:
      - docs/running.md
      - docs/formats.md
      - docs/learners.md
      - docs/protocols.md
      - docs/classification.md
      - docs/report.md
      - docs/clusters.md
  - Try a new method:
      - docs/extending.md
      - docs/matrices.md
      - docs/method.md
      - docs/sas-plus.md
      - docs/sas-fast.md
  - Publish and deploy:
      - docs/uploading.md
      - docs/estimator.md
  - Look something up:
      - docs/experiment-file.md
      - docs/api.md
      - docs/architecture.md
      - CONTRIBUTING.md
