from .stand_in import judge_server, other_server  # noqa: F401
