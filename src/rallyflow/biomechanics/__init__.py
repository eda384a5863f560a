"""The subject's own joint angles, ground forces and joint torques, and the files that other tools take of them."""
