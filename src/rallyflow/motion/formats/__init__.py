"""One reader for each kind of motion file. Each returns a `Recording`."""
