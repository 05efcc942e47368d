"""What an English statement says, as far as it takes to tell whether another contradicts it.

`reading` splits a text into clauses, `attributes` and `values` find the facts in each, and
`comparison` gives the verdict.
"""
