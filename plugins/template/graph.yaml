# The main system on the demo corpus, with and without the new node.
include: builtin:tv_lstm
plugins: [build/velocity.so]
nodes:
  speed: {type: velocity, in: features, lag: 2}
sweep:
  acf.in: [features, speed]
