"""The camera, vectors and boxes."""
