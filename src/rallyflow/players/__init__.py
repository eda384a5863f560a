"""The players of a video and their joints in every frame.

`estimate` decodes each window of play once, at the frames of its `schedule`. The `detector` finds people, and
`standing` and `sightings` weigh how well each fits a player's size and place. The `tracker` poses the likeliest with
`blazepose`. `selection` gives each slot the best of the `paths`, and `interpolation` fills the other frames. `joining`
puts a clip's pieces together, and `identity` tells doubles, and who is who by their `clothes`.
"""
