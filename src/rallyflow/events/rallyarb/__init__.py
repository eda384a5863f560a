"""RallyArb, the published decoder, which fits nothing on event labels."""
