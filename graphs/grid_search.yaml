# Paper 1's Table 4. The sizes are chosen on validation, and only the winner is scored on test.
include: tv_lstm.yaml
sweep:
  cnn.filters:    [16, 32]
  cnn.c6_filters: [8, 16]
  cnn.c6_kernel:  [3, 4]
  cnn.d2_units:   [8, 16]
  cnn.dropout:    [0.4, 0.5]
choose:
  over: [cnn.filters, cnn.c6_filters, cnn.c6_kernel, cnn.d2_units, cnn.dropout]
  model: cnn
  metric: uar
