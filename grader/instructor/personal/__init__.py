"""Personal tasks on the staff's side: making and proving a release's pool, and marking them."""
