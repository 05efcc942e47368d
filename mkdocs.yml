site_name: Keepwell
site_description: Long-term memory for AI agents that a person can trust and correct.
strict: true
use_directory_urls: false

theme:
  name: material
  font: false  # Nothing is fetched from elsewhere.
  features: [content.code.copy, navigation.sections, navigation.tabs]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: teal}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: teal}

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}

hooks: [scripts/manual_hook.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Tutorials:
      - tutorials/agents.md
      - tutorials/application.md
  - How-to guides:
      - Agents:
          - how-to/agents.md
          - how-to/claude-code.md
          - how-to/codex.md
          - how-to/gemini.md
          - how-to/openclaw.md
          - how-to/opencode.md
      - how-to/chatbot.md
      - how-to/adapters.md
      - how-to/memory-md.md
      - how-to/correcting.md
      - how-to/export.md
      - how-to/ingest.md
      - how-to/team.md
      - how-to/scaling.md
      - how-to/upgrades.md
      - how-to/monitoring.md
      - how-to/keys.md
      - how-to/console.md
      - how-to/llm-extraction.md
      - how-to/encoders.md
      - how-to/worker.md
  - Reference:
      - reference/glossary.md
      - reference/commands.md
      - reference/python.md
      - reference/settings.md
      - reference/http.md
      - reference/mcp.md
      - reference/policy.md
      - reference/store.md
  - Explanation:
      - explanation/concepts.md
      - explanation/working-memory.md
      - explanation/recall.md
      - explanation/journal.md
      - explanation/consolidation.md
      - explanation/conflicts.md
      - explanation/judge.md
      - explanation/precedents.md
      - explanation/authority.md
      - explanation/screening.md
      - explanation/isolation.md
      - Measurements:
          - measurements/benchmarks.md
