"""The review pages in Chromium: the keys that corrections take, and the pages' cost for a long match.

`studies` makes what is reviewed, `browser` drives the pages, and `coach` and `annotator` stand in for a person.
"""
