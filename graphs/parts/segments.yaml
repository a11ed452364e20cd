# Paper 1's data preparation: three classes, a speaker-disjoint split, and normalised 20 s segments.
params: {corpus: "builtin:demo", seed: 0}
nodes:
  corpus:   {type: manifest, path: $corpus}
  labels:   {type: labels, in: corpus}
  split:    {type: split, in: labels, ratios: [60, 20, 20]}
  audio:    {type: reader, in: corpus, rate: 8000}
  segments: {type: segmenter, in: {data: audio, split: split}, length: 20, shift: 5, min_length: 10}
  peak:     {type: normalizer, in: segments}
