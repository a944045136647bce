"""Making the skeleton, the notebooks and the reference outputs from their sources."""
