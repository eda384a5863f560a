"""Find and follow the court, which turns pixels into places in metres."""
