# Paper 1's system on three formants, with the sizes that it chose for them (Tables 4 and 5).
include: tv_lstm.yaml
nodes:
  acf:  {in: formants}
  cnn:  {filters: 32, c6_filters: 8, c6_kernel: 4, d2_units: 16, dropout: 0.4}
  lstm: {units: [128, 64], recurrent_dropout: [0.7, 0.7], d3_units: 16}
