params:
  seed: 0
  corpus: ~
nodes:
  corpus: {type: manifest, path: $corpus, where: {task: [read]}, defaults: {}, item: session}
  labels: {type: labels, in: {corpus: corpus}, from: auto, rule: paper1, cutoffs: [], classes: [], missing: refuse, shuffle: false, shuffle_seed: 0}
  split: {type: split, in: {labels: labels}, method: auto, ratios: [60, 20, 20], folds: 0, repeats: 1, seed: 0}
  audio: {type: reader, in: {corpus: corpus}, rate: 8000, max_duration: 0}
  segments: {type: segmenter, in: {data: audio, split: split}, length: 20, shift: 5, min_length: 10, truncate: 0}
  peak: {type: normalizer, in: {in: segments}, peak: 1}
  mfcc: {type: mfcc, in: {audio: peak}, preset: librosa, window: 0.02, hop: 0.01, bands: 40, first: 1, count: 12, spectrum: power}
  three: {type: select, in: {in: mfcc}, channels: [c1, c2, c3], drop: []}
  acf: {type: correlation_matrix, in: {in: three}, max_delay: 50}
  cnn: {type: dilated_cnn, in: {data: acf, split: split}, max_epochs: 60, patience: 15, batch_size: 128, learning_rate: 2e-05, halve_every: 0, min_rate: 0, min_updates: 25, stop_on: loss, device: cpu, filters: 2, c6_filters: 8, c6_kernel: 4, embedding: 8, d2_units: 8, dropout: 0.5, l2: 0.01}
  embeddings: {type: embedding_cache, in: {model: cnn, data: acf}}
  lstm: {type: lstm, in: {data: embeddings, split: split}, max_epochs: 30, patience: 15, batch_size: 128, learning_rate: 0.003, halve_every: 10, min_rate: 2e-05, min_updates: 5, stop_on: loss, device: cpu, units: [8], recurrent_dropout: [0.2], d3_units: 8}
  frames: {type: baseline_cnn, in: {data: three, split: split}, max_epochs: 40, patience: 15, batch_size: 128, learning_rate: 2e-05, halve_every: 0, min_rate: 0, min_updates: 25, stop_on: loss, device: cpu, filters: [4, 4], dropout: [0, 0], kernel: 8, pool: 8, embedding: 4, l2: 0.01, seconds: 10}
  eigen: {type: eigenspectrum, in: {in: three}, delays: 15, spacing: [7]}
  svm: {type: svm, in: {data: eigen, split: split}, c: [1], gamma: [0], ranges: [<0.2, ">0.8"], range_choices: [], balanced: true}
  linear: {type: linear, in: {data: eigen, split: split}, c: 0, features: values}
  scores: {type: metrics, in: {predictions: [embeddings, lstm, frames, svm, linear], split: split}}
