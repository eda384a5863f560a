"""The subject's own joint angles, ground forces and joint torques, and the files that other tools take of them.

`analysis` calls the steps. `smoothing` fits a spline, `posture` and `dynamics` find what moves the segments, `contacts`
weighs what touches the floor, and `sharing` divides the force among those points, unless it was `measured`. `loads`,
`trust`, `angles` and `gait` make the tables, `charts`, `plot` and `stroke_video` show them, and `opensim` and `bvh`
export them.
"""
