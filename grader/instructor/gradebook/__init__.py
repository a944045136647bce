"""nbgrader's gradebook. Only `connection`, `cells` and `scores` need nbgrader installed."""

CONFIG = "nbgrader_config.py"
DATABASE = "gradebook.db"
