"""From pixels to places on the court."""
