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
nav:
  - README.md
  - docs/tutorial.md
  - docs/guide.md
  - docs/data.md
  - docs/logs.md
  - docs/tools.md
  - docs/methods.md
  - docs/extending.md
  - docs/benchmark.md
  - docs/uploading.md
  - docs/deploying.md
  - docs/amlb.md
  - docs/results.md
  - benchmarks/README.md
  - docs/architecture.md
  - docs/reference.md
  - CHANGELOG.md
  - CONTRIBUTING.md
