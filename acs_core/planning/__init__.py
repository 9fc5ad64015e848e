"""Which classes to collect next: history, the sampler's shares, and counts."""
