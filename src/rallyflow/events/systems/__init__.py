"""The event detectors. Each module or package here holds one `System`, and `registry` finds them."""
