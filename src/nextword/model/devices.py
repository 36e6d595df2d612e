"""Where a model runs, and in what precision."""

import torch

from nextword.project.errors import NextwordError
from nextword.project.params import Device


def choose_device(wanted: Device, index: int = 0) -> torch.device:
    if wanted == "cpu" or (wanted == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if index >= torch.cuda.device_count():
        cure = "lower train.processes" if index else "set train.device, or --device, to cpu"
        raise NextwordError(
            f"the device is {wanted}, but torch {torch.__version__} finds "
            f"{torch.cuda.device_count()} GPUs and {index + 1} or more are needed: {cure}"
        )
    torch.cuda.set_device(index)
    torch.backends.cudnn.deterministic = True
    # cuDNN would otherwise round float32 to TF32, and evaluation would not be exact.
    torch.backends.cudnn.allow_tf32 = False
    return torch.device("cuda", index)


def training_dtype(device: torch.device, mixed: bool = True) -> torch.dtype:
    """The type of training's matrix products. Weights and evaluation are always float32."""
    if not mixed:
        return torch.float32
    if device.type == "cuda":
        return torch.float16  # the half type that cuDNN's recurrences take on every GPU
    # oneDNN also claims bf16 on processors where it only emulates it, slowly.
    native = torch.cpu._is_avx512_bf16_supported()
    usable = torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if native and usable else torch.float32


def mixed_precision(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    return torch.autocast(device.type, dtype, enabled=dtype != torch.float32)


def rows_per_chunk(output_weight: torch.Tensor) -> int:
    """How many targets' logits to hold at once: what suits a CPU's cache, or keeps a GPU busy."""
    logits = 1 << 20 if output_weight.is_cpu else 1 << 27
    return max(256, logits // len(output_weight) // 256 * 256)
