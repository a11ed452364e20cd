# What each tract variable adds: the main system with one left out at a time, against all eight.
include: tv_lstm.yaml
nodes:
  kept: {type: select, in: features}
  acf:  {in: kept}
sweep:
  without:
    nothing:      {}
    LA:           {kept.drop: LA}
    LP:           {kept.drop: LP}
    TBCL:         {kept.drop: TBCL}
    TBCD:         {kept.drop: TBCD}
    TTCL:         {kept.drop: TTCL}
    TTCD:         {kept.drop: TTCD}
    glottal:      {kept.drop: [periodicity, aperiodicity]}  # Together: each gives the other away.
  seed: [0, 1, 2]
