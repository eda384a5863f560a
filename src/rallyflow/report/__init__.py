"""The study's results as one offline page."""
