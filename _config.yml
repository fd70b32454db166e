# Read by `reroll build`, which runs the notebooks itself and then hands their pages to Jupyter Book.
title: Reroll
author: The Reroll contributors
copyright: "2027"
only_build_toc_files: true
bibtex_bibfiles: [references.bib]

execute:
  execute_notebooks: "off"

parse:
  # MyST's smart quotes, unlike Sphinx's, leave a user's escaped text alone.
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath, smartquotes]

html:
  favicon: _static/die.svg
  extra_footer: Every result on this page was computed by the build that made it.

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false
  latex_documents:
    targetname: reroll.tex

sphinx:
  config:
    # Jupyter Book's own list, less Thebe and intersphinx, which need the network.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx-mathjax-offline
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_proof
      - sphinx_togglebutton
      - sphinxcontrib.bibtex
    project: Reroll
    language: en
    smartquotes: false
    suppress_warnings: [myst.domains]
    myst_heading_anchors: 3
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    nb_merge_streams: true
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
