# Paper 1's system on 12 MFCCs, with the sizes that it chose for them (Tables 4 and 5).
include: tv_lstm.yaml
nodes:
  acf:  {in: mfcc}
  cnn:  {filters: 32, c6_filters: 16, c6_kernel: 3, d2_units: 8, dropout: 0.5}
  lstm: {units: [128, 64], recurrent_dropout: [0.6, 0.4], d3_units: 64}
