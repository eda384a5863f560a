"""The default decoder: evidence learnt from simulated physics, arbitrated by the order of a rally."""
