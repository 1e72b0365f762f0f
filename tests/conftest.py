from hypothesis import HealthCheck, settings

# No deadline: an example may be the first to need a kernel, and so wait for the compiler.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
