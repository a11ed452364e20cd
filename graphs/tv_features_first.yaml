# The main system with features extracted once a session and cut afterwards, so that overlapping
# segments share their work. Unlike in paper 1, levels and silence are judged over the whole session.
include: tv_lstm.yaml
nodes:
  peak:     {in: audio}
  segments: {in: {data: features}}
  acf:      {in: segments}
