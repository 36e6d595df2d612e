"""Whether this machine's GPUs can run the installed torch and, if not, which build they need.

Nothing here makes a CUDA context, which would take some of a GPU's memory.
"""

import os
import re
import warnings

import torch

from nextword.project.errors import NextwordError, cause_of

# Compute capabilities.
OLDEST_FOR_CUDA_12 = (5, 0)
OLDEST_FOR_CUDA_13 = (7, 5)
TORCH_OF_BUILD = {"cu126": "2.13.0", "cu132": "2.16.0"}


class UnusableGpuError(NextwordError):
    """There is a GPU, but torch cannot run on it."""


def count_gpus() -> int:
    """0 if there is none. With a driver that CUDA cannot use, torch says the same; this raises."""
    with warnings.catch_warnings(action="ignore"):  # the error says the same in one line
        count = torch.cuda.device_count()  # from NVML, which answers whatever the driver's age
        if torch.cuda.is_available():
            return count
        if not torch.backends.cuda.is_built() or os.getenv("CUDA_VISIBLE_DEVICES") in ("", "-1"):
            return 0
        try:
            torch.cuda.init()  # for its error, which has the reason
        except RuntimeError as error:
            if old := re.search(r"too old \(found version (\d+)\)", str(error)):
                raise _old_driver(int(old[1])) from error
            if count:
                raise _unusable(cause_of(error), "see whether `nvidia-smi` works") from error
    return 0


def check_gpu(index: int) -> None:
    with warnings.catch_warnings(action="ignore"):
        try:
            capability = torch.cuda.get_device_capability(index)
            if torch.version.cuda and not _has_code_for(capability):
                raise _wrong_build(torch.cuda.get_device_name(index), capability)
            torch.backends.cudnn.version()  # refuses if any visible card is too old for cuDNN
        except RuntimeError as error:
            cure = f"hide older cards with CUDA_VISIBLE_DEVICES, or {_install('cu126')}"
            raise _unusable(cause_of(error), cure if "SM <" in str(error) else "") from error


def _has_code_for(capability: tuple[int, int]) -> bool:
    """Machine code (sm) serves the later cards of its generation, and PTX (compute) all later."""
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    return any(
        (int(major), int(minor)) <= capability
        and (kind == "compute" or int(major) == capability[0])
        for kind, major, minor in built
    )


def _wrong_build(name: str, capability: tuple[int, int]) -> UnusableGpuError:
    cause = f"it has no code for the {name} (compute capability {capability[0]}.{capability[1]})"
    if capability < OLDEST_FOR_CUDA_12:
        return _unusable(f"{cause}, and no other build has", "")
    return _unusable(cause, _install("cu126" if capability < OLDEST_FOR_CUDA_13 else "cu132"))


def _old_driver(version: int) -> UnusableGpuError:
    """`version` is the newest CUDA that the driver runs, with 12.4 as 12040."""
    major, minor = version // 1000, version % 1000 // 10
    cause = f"it is built for CUDA {torch.version.cuda}, and the driver stops at {major}.{minor}"
    update = "update NVIDIA's driver to 580 or later"
    if major < 12:
        return _unusable(cause, f"{update}, or to 525 or later and {_install('cu126')}")
    return _unusable(cause, f"{update}, or {_install('cu126')}")


def _install(build: str) -> str:
    wheel = f"torch=={TORCH_OF_BUILD[build]}+{build}"
    return f"install the {build} wheel with `uv pip install --torch-backend {build} {wheel}`"


def _unusable(cause: str, cure: str) -> UnusableGpuError:
    problem = f"torch {torch.__version__} cannot use the GPU: {cause}"
    return UnusableGpuError(f"{problem}; {cure}" if cure else problem)
