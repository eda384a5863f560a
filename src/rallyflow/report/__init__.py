"""Write a study's results as one offline HTML report, and cut videos of its tennis points.

`page` fills the templates with each `clip` and its `match`. `plays` lists the points and rallies, and `scoreboard` has
the score around each, so that no script works out a score. `excerpts` chooses a video's frames, `cutting` encodes them,
and `highlights` adds the score and the chapters.
"""
