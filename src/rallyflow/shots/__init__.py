"""From events to tennis: rallies, and where each bounce fell."""
