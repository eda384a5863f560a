"""Check a motion's physical and anatomical plausibility as it was given, before any cleaning or simulation."""
