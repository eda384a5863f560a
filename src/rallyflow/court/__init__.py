"""Find and follow the court, which turns pixels into places in metres.

In one picture, `find` takes the ridges (`lines`), tries each painted quadrilateral as each of the court's rectangles
(`hypotheses`, after Farin, 2004), fits the pose, focal length, principal point and distortion to the `markings`
(`refine`, `adjustment`), and accepts a court only if its lines are plainly seen. `calibration` has the camera of four
typed `corners`.

In a video, `follow` chooses a few frames, `tracker` measures each from the nearest known camera, and `carry` moves the
camera between them by the timeline. `cameras` stores the result.
"""
