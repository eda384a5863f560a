"""The ball's flight in 3D after each hit. Decoding weighs hits by it, and shots are measured on it.

Each detection becomes a ray (`observations`), under priors on `contacts` and `hitters`. `contact_hypotheses` fits the
events' account of a shot, and others where that leaves too much unexplained. `completion` and `tosses` add, move or
drop hits. `joining` fits the shots of a rally together, and `fitting` keeps the `flights` that explain their
detections. `trajectory` is the fit, `arcs` the path between two contacts, and `least_squares` the solver.

The flights are fitted once and stored. A correction has its rally fitted again, which gives the same as fitting them
all.
"""
