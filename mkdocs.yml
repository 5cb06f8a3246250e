site_name: recstudy
site_description: From a recommender user study's raw export to a report that survives peer review
# Each page is a file of its own, so the site opens from a folder. Only its search needs a server.
use_directory_urls: false
exclude_docs: hooks/
extra_css: [site.css]

theme:
  name: material
  font: false  # it would be fetched from another host
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

nav:
  - Start:
      - Home: index.md
      - Tutorial: tutorial.md
      - Recipes: recipes.md
      - Coming from R or SPSS: from-r-or-spss.md
  - Guides:
      - input.md
      - study-file.md
      - outputs.md
      - sharing.md
      - planning.md
      - python.md
      - offline.md
      - models.md
      - deep.md
  - Notebooks: []  # hooks/notebooks.py lists them
  - Methods:
      - methods.md
      - experiments.md
      - choices.md
      - path-models.md
      - calibration.md
      - papers.md
      - references.md
  - API reference:
      - api/studies.md
      - api/analyses.md
      - api/reports.md
      - api/planning.md
      - api/offline.md
  - Development:
      - benchmarks.md
      - architecture.md
      - repository/CONTRIBUTING.md
      - repository/CHANGELOG.md

not_in_nav: repository/
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - admonition
  - pymdownx.arithmatex:
      generic: true
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

hooks:
  - docs/hooks/formulas.py
  - docs/hooks/notebooks.py
  - docs/hooks/repository.py

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_"]
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

extra:
  run_notebooks: !ENV [RECSTUDY_RUN_NOTEBOOKS, true]
