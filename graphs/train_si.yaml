# Trains the built-in speech inversion model on speech labelled by the published network.
# docs/speech-inversion.md has the command. The model is model/arm-0/student.0.0.h5 in the run folder.
params:
  corpus: null   # A manifest with `path`, `speaker`, and a `label` to stratify by, such as sex.
  teacher: null  # The published pickle.
  seed: 0
nodes:
  corpus:   {type: manifest, path: $corpus}
  labels:   {type: labels, in: corpus}
  split:    {type: split, in: labels, ratios: [90, 0, 10]}
  audio:    {type: reader, in: corpus, rate: 8000}

  # The teacher labels each copy while it is clean; the student hears some of them spoilt.
  copies:   {type: perturb, in: audio, copies: 32}
  targets:  {type: speech_inversion, in: copies, model: $teacher}
  degraded: {type: degrade, in: copies, share: 0.2}
  inputs:   {type: inversion_features, in: degraded}
  student:  {type: inversion_trainer, in: {data: inputs, target: targets, split: split}, steps: 30000, batch_size: 16}

  unseen:   {type: agreement, in: {signal: student, reference: targets, split: split}}
