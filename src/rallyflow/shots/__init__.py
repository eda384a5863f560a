"""Describe tennis shots from hits and bounces: each one's player, stroke and call, and where the ball landed."""
