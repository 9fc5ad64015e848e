"""What is used where nothing is named. Kept apart so that help texts can show them cheaply."""

METHOD = "boundary"
CLASSIFIER = "auto"
STOPPING_RULE = "confident"
BASELINE = "uniform"
REPEATS = 30
