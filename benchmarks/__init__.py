"""The measurements of docs/results.md. `python -m benchmarks --help` lists them.

A topic is a module, or a package of several. Each of its functions with `@table` yields a header and then rows, which
the command writes between that table's markers in the page. `registry` has the decorator and the list of topics,
`timing` measures CPU time, and `footage` takes a video through the stages.
"""
