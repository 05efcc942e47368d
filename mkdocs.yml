site_name: Keepwell
site_description: Long-term memory for AI agents that a person can trust and correct.
strict: true

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - How-to guides:
      - how-to/adapters.md
      - how-to/claude-code.md
      - how-to/memory-md.md
      - how-to/correcting.md
      - how-to/export.md
      - how-to/ingest.md
      - how-to/team.md
      - how-to/upgrades.md
      - how-to/monitoring.md
      - how-to/keys.md
      - how-to/console.md
      - how-to/llm-extraction.md
      - how-to/encoders.md
      - how-to/worker.md
  - Reference:
      - reference/http.md
      - reference/mcp.md
      - reference/policy.md
      - reference/store.md
  - Explanation:
      - explanation/concepts.md
      - explanation/working-memory.md
      - explanation/recall.md
      - explanation/consolidation.md
      - explanation/conflicts.md
      - explanation/judge.md
      - explanation/precedents.md
      - explanation/authority.md
      - explanation/screening.md
      - explanation/isolation.md
      - explanation/code-map.md
      - Measurements:
          - measurements/benchmarks.md
