"""`python -m rallyflow.cli`: the command, in the Python that is running."""

from rallyflow.cli import main

main()
