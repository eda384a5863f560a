"""Geometry: the pinhole camera, rotations, vectors and bounding boxes."""
