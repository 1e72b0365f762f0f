"""What the machine is made of: dtypes, records and handles. Instructions change it, and checks watch it."""
