# Paper 1's baseline: a plain CNN on 10 s of eGeMAPS-style descriptors, then the session LSTM.
include: tv_lstm.yaml
nodes:
  segments:   {truncate: 10}
  cnn:        {type: baseline_cnn, in: {data: egemaps, split: split}}
  embeddings: {in: {data: egemaps}}
