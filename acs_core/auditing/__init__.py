"""Whether an accuracy is real, and which rows are wrong.

``detection`` runs the checks, which are plugins, and ``effects`` measures what they find.
``audit`` does both in full. ``screening`` is the part that plans and campaigns run unasked.
"""
