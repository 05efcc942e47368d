"""All that Keepwell knows about English. It reads text and nothing else.

`sentences` and `words` cut text up, `terms` serves the search index and `dates` reads times.
`analysis` gives clauses, on which `changes`, `values`, `comparison` and `rules` build. The word
lists, the phrases and the catalogue of tools are in `data/`.
"""
