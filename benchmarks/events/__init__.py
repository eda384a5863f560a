"""Bounces and hits: the decoders on labelled `clips`, the spotter, and our scores against the published ones."""
