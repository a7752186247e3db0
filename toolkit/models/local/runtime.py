"""OpenVINO, imported with its analytics off. Import it from here and nowhere else."""

import sys

# `import openvino` reports to an analytics service, unless this module cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino  # noqa: E402
import openvino_genai as genai  # noqa: E402

__all__ = ["genai", "openvino", "reason"]


def reason(error: Exception) -> str:
    """OpenVINO's messages start with places in its own source and end with the cause."""
    return str(error).strip().rpartition("\n")[2].rstrip(".")
