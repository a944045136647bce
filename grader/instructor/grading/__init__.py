"""A class's marks: the raw records, the staff's decisions, and the folder that holds them."""
