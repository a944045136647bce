"""What a batch publishes: results, `grades.csv`, feedback pages and the class report."""
