"""`gradkit release`: making an assignment in an nbgrader course folder."""
