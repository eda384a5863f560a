"""From frames to identity-locked player poses."""
