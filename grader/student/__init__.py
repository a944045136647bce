"""The student's tools: the workspace, notebook magics, watching, submitting and pictures."""
