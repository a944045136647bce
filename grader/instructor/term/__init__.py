"""`gradkit term`: each student's marks across assignments."""
