"""A project's model once the labelling is over: training it further, exporting it, and predicting with it."""
