# Each name is a page in book/ or a notebook in notebooks/. `reroll build` gathers both in one folder.
format: jb-book
root: index
parts:
  - caption: "Part I: Restarts"
    numbered: 1
    chapters:
      - file: restarts-1-introduction
      - file: restarts-2-when-restarts-help
      - file: restarts-3-thyroid
      - file: restarts-4-known-distribution
      - file: restarts-5-unknown-distribution
      - file: restarts-6-scorecard
  - caption: "Part II: Entropy"
    numbered: 1
    chapters:
      - file: entropy-1-densities
      - file: entropy-2-hard-and-soft
      - file: entropy-3-classification
      - file: entropy-4-forecasting
      - file: entropy-5-scorecard
  - caption: "Part III: Practice"
    numbered: 1
    chapters:
      - file: practice-1-should-you-restart
      - file: practice-2-watching-the-run
      - file: practice-3-where-restarts-pay
  - caption: Reference
    chapters:
      - file: scorecard
      - file: instructors
      - file: glossary
      - file: api
      - file: parameters
      - file: provenance
      - file: bibliography
