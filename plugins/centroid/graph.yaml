# The nearest centroid against the built-in linear model and SVM, on MFCC correlations.
include: [builtin:parts/segments, builtin:parts/features]
plugins: [build/centroid.so]
nodes:
  acf:    {type: correlation_matrix, in: mfcc}
  model:  {type: centroid, in: {data: acf, split: split}}
  scores: {type: metrics, in: {predictions: model, split: split}}
sweep:
  model.type: [centroid, linear, svm]
