"""What a motion shows by itself, before it is cleaned or simulated, of whether a body could do it."""
