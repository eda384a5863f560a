"""The released command `python -m rallyflow.ball.training`, which runs `rallyflow.training.ball`."""

import runpy

if __name__ == "__main__":
    runpy.run_module("rallyflow.training.ball", run_name="__main__")
