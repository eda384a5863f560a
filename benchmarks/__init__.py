"""The measurements of docs/results.md. `python -m benchmarks --help` lists them.

A topic is a package or a module. Each of its functions with `registry.table` yields a header and then rows, which the
command writes between that table's markers in the page. The topics share `cells` for the tables' text, `timing` for CPU
time, `studies` to run the workflow, `footage` to take a video through the stages, and `motions` for real motion.
"""
