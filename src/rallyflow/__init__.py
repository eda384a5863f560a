"""Tennis bounces and hits from video, and the physical plausibility of 3D poses."""
