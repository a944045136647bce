"""`gradkit grade`: one run over a class, on top of intake, grading, reports and the gradebook.

A submission is checked once, and its `Record` is kept. On every run, the staff's decisions are
applied to each record afresh, which gives the `Marks` that are published.
"""
