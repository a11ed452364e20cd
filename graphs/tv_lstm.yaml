# Paper 1's main system: six tract variables and two glottal ones, their channel-delay correlations,
# a dilated CNN on segments, and an LSTM on sessions.
include: [parts/segments.yaml, parts/features.yaml, parts/cnn_lstm.yaml]
