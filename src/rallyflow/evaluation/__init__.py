"""Score predicted events against annotated ones.

`match_files` checks the two files, `matching` pairs their events, and `files` stores the pairs. `counts`, `bootstrap`
and `scores` make the tables; `agreement` compares annotators, and `tracks` scores ball tracks.
"""
