"""The four verdicts on a motion's plausibility, in a module that can be imported without the simulator."""

PLAUSIBLE = "plausible"
IMPLAUSIBLE = "implausible"
UNCERTAIN = "uncertain"
OUTSIDE = "outside the method"
SHARES = {
    PLAUSIBLE: "plausible_pct",
    IMPLAUSIBLE: "implausible_pct",
    UNCERTAIN: "uncertain_pct",
    OUTSIDE: "outside_pct",
}
"""For each verdict, the name of the column that has its percentage of a method's motions."""
