site_name: teleop_copilot
site_description: A copilot that helps robot teleoperation succeed at fine assembly
use_directory_urls: false
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # The site loads nothing from another host.
  favicon: icon.svg
  logo: icon.svg
  palette: {primary: white, accent: pink}
  features: [navigation.sections, navigation.tabs, navigation.footer, content.code.copy]
extra_css: [site.css]
hooks: [docs/hooks.py]
exclude_docs: |
  hooks.py
  __pycache__/

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_signature_annotations: true
            show_if_no_docstring: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            filters: ["!^_"]

nav:
  - Getting started:
      - Overview: index.md
      - install.md
      - Tutorials:
          - tutorials/play.md
          - tutorials/train.md
          - tutorials/real_arm.md
      - glossary.md
  - Guides:
      - Add it to your stack: [any.md, python.md, filter.md, lerobot.md]
      - Operate: [console.md, devices.md, cameras.md, safety.md]
      - Set up a cell: [franka.md, parts.md, own_parts.md, real_to_sim.md]
      - Work with data: [recording.md, curating.md, bags.md, csv.md, datasets.md, augmenting.md]
      - Train and evaluate:
          [training.md, evaluating.md, adapting.md, imitation.md, gpu.md, cluster.md, gymnasium.md]
      - Do research: [study.md, experiments.md]
  - Reference:
      - sessions.md
      - robots.md
      - simulation.md
      - tasks.md
      - api.md
      - architecture.md
      - CONTRIBUTING.md
      - CHANGELOG.md
  - Results: results.md
