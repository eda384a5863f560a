"""The ball's flight in 3D after each hit. Decoding weighs hits by it, and shots are measured on it."""
