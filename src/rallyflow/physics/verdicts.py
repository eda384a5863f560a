"""The four verdicts. They stand alone so that the tables and the command line need not import the simulator."""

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
"""For each verdict, the column that has its percentage of a method's motions."""
