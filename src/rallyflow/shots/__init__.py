"""From events to tennis: rallies, each shot's flight in 3D, and where each bounce fell."""
