"""A precise event spotter that reads pixels, after E2E-Spot and T-DEED."""
