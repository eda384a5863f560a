"""From events to tennis: each shot's player, stroke and outcome, and where each bounce fell."""
