"""Trains the lifter, from 2D keypoints to 3D joints."""
