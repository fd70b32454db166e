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
      - reroll.publish.extension
      - sphinx-mathjax-offline
      - sphinx.ext.autodoc
      - sphinx.ext.autosummary
      - sphinx.ext.napoleon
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
    html_context:
      default_mode: auto

    # The API reference.
    default_role: py:obj
    add_module_names: false
    autodoc_default_options: {members: true}
    autodoc_member_order: bysource
    autodoc_preserve_defaults: true
    autodoc_inherit_docstrings: false
    autodoc_typehints: none
    autosummary_generate: false
    napoleon_attr_annotations: false
    napoleon_custom_sections: [[Attributes, params_style]]
    napoleon_use_param: false
    toc_object_entries_show_parents: hide
    nitpick_ignore_regex: [["py:.*", ".*"]]  # Other libraries' names cannot be looked up offline.

    # The PDF.
    latex_domain_indices: false
    latex_table_style: [booktabs]
    latex_elements:
      papersize: a4paper
      pointsize: 11pt
      extraclassoptions: openany,oneside
      figure_align: H
      fncychap: ""
      printindex: ""
      maketitle: \coverpage
      sphinxsetup: >-
        hmargin=2.7cm, vmargin=2.6cm, TitleColor={HTML}{1B3A57}, InnerLinkColor={HTML}{0072B2},
        OuterLinkColor={HTML}{0072B2}, VerbatimColor={HTML}{F6F7F9}, verbatimwithframe=false
      preamble: \usepackage{preamble}
    latex_additional_files: [preamble.sty]
