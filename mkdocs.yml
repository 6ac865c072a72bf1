site_name: Kugiri
site_description: Fast, accurate and adaptable analysis of Chinese and Japanese text
strict: true
use_directory_urls: false # so that the site also works from the file system
hooks: [docs/hooks.py]
exclude_docs: |
  hooks.py
  __pycache__/

theme:
  name: readthedocs
  highlightjs: false # it would load from another site; Pygments highlights the code at build time
  navigation_depth: 2
extra_css: [style.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 4 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            allow_inspection: false # read compiled modules from their .py source, which has the annotations
            docstring_style: google
            docstring_section_style: list
            filters: ["!^_"]
            group_by_category: false
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            separate_signature: true
            show_source: false

nav:
  - Contents: index.md
  - quickstart.md
  - Guides:
      - guides/segmentation.md
      - guides/analysis.md
      - guides/migration.md
      - guides/integrations.md
      - guides/large-data.md
      - guides/training.md
      - guides/distillation.md
      - guides/evaluation.md
      - guides/annotation.md
      - guides/corpus.md
      - guides/language-models.md
      - guides/recognition.md
      - guides/recipes.md
      - guides/proofreading.md
  - Reference:
      - reference/python.md
      - reference/commands.md
      - reference/http-api.md
      - reference/glossary.md
      - reference/formats.md
      - reference/files.md
      - reference/model-file.md
      - reference/project-file.md
      - models.md
      - benchmarks.md
  - Contributing:
      - architecture.md
      - development.md
