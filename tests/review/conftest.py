from ..book.conftest import second_teacher, teacher  # noqa: F401
