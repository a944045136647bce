"""The lessons' questions: finding students' replies, marking them, and exporting answers."""
