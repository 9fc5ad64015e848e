"""The reports of a campaign: one module a result, and ``page`` for the HTML report."""
