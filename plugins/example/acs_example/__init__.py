"""A classifier, a sampler and a stopping rule for acs-core, to copy from."""
