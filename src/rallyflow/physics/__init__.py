"""From a clean motion to a simulated body and its plausibility scores."""
