"""3D motion from the 2D poses of one camera: a temporal network, then a fit of the whole stretch."""
