"""The shots' fitted flights: in `real` videos, against `simulated` truth, and by other `solvers`."""
