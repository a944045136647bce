"""`gradkit mutate`: showing that the probes catch small errors in every solution."""
