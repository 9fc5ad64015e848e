"""Estimators bound to data: base classes, folds, scores and the five Classifier methods."""
