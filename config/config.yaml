# Every key is optional. config/README.md in rallyflow's repository lists them all.
seed: 0
events:
  systems: [rallyarb_plus, rallyarb]
physics:
  preset: fast
