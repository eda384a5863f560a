"""From pose files and camera views to a clean 3D motion."""
