from hypothesis import HealthCheck, settings

# Seeded and quick. There is no deadline, because a first call may compile.
settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")
