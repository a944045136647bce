"""`gradkit bundle`: the autograder for Gradescope and for a CI job of the staff's."""
