"""Train the lifter, the network that estimates 3D joints from 2D keypoints."""
