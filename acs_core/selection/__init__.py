"""Class selection: history, shares to counts, planning, simulation and stopping."""
