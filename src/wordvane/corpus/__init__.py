"""From text to word ids, counts, and the tables that follow from the counts."""
