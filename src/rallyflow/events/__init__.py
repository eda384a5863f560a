"""From a ball track and poses to bounces and hits."""
