"""The methods used where none is named. Kept apart so that help texts can show them cheaply."""

METHOD = "boundary"
CLASSIFIER = "auto"
STOPPING_RULE = "confident"
