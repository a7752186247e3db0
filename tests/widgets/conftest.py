from browsers import browser  # noqa: F401
from lab import lab  # noqa: F401
