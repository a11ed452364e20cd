# Paper 1's Tables 6 and 7: four feature sets, at segment level (`embeddings`), by LSTM and by voting.
# A group of settings is what its own graph file adds to tv_lstm.yaml.
include: tv_lstm.yaml
sweep:
  features:
    tv: {}
    mfcc:
      acf:  {in: mfcc}
      cnn:  {filters: 32, c6_filters: 16, c6_kernel: 3, d2_units: 8, dropout: 0.5}
      lstm: {units: [128, 64], recurrent_dropout: [0.6, 0.4], d3_units: 64}
    formants:
      acf:  {in: formants}
      cnn:  {filters: 32, c6_filters: 8, c6_kernel: 4, d2_units: 16, dropout: 0.4}
      lstm: {units: [128, 64], recurrent_dropout: [0.7, 0.7], d3_units: 16}
    egemaps:
      segments:   {truncate: 10}
      cnn:        {type: baseline_cnn, in: {data: egemaps, split: split}}
      embeddings: {in: {data: egemaps}}
  seed: [0, 1, 2]
