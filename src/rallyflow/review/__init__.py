"""The editor: a local web server on which a person checks and corrects the points and events of a study's clips.

`access` has the secrets, `server` the other guards, `routes` the URLs, and `workbench` the cache between requests.
`clip` reads the results and `proxy` copies a video. `annotations` is the saved file, which `store` guards. `points`
decodes the match again at each correction. `rerun` runs the workflow, and `outdated` tells what its results lack.

In `static/`, `points.js` and `editor.js` connect each page's buttons. They share the player and the timeline of
`report/static/`, and import by bare names, which each page maps.
"""
