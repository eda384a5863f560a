"""Video files as streams of upright, timed frames.

`reader` opens a recording of several `parts`, and `decoder` gives each `frame` one number, time and picture however it
is reached. Only the patches that a stage reads leave the decoder's `planes`. `measure` makes the `timeline` from small
pictures: each frame's time, the copies, the cuts and the `camera_motion`. `onsets` are the sound's sudden rises.
"""
