"""3D motion from 2D keypoints: against motion capture, and in real videos that have no ground truth."""
