"""Against made-up answers from torch.cuda, worded as torch words them. No GPU is used."""

import warnings
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import pytest
import torch

import nextword
from nextword.model.devices import choose_device, device_after_training, training_dtype
from nextword.model.folder import TrainedModel, save_model
from nextword.model.predictor import Predictor
from nextword.project.errors import NextwordError
from nextword.tokens.batching import exact_windows
from nextword.training.process_group import join_group, launch

from support import CPU, fit, make_store, random_model, random_network, small_run, texts_of

CUDA_13 = "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120"
CUDA_12 = "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90"
NO_DRIVER = "Found no NVIDIA driver on your system. Please check that you have an NVIDIA GPU"
OLD_DRIVER = "The NVIDIA driver on your system is too old (found version {}). Please update"


@dataclass
class Machine:
    cards: list[tuple[int, int]]
    driver_error: str = ""
    built_for: str = CUDA_13
    made_current: list[torch.device] = field(default_factory=list)

    def is_available(self):
        if self.driver_error not in ("", NO_DRIVER):
            warnings.warn(f"CUDA initialization: {self.driver_error}", stacklevel=1)
        return not self.driver_error

    def init(self):
        if self.driver_error:
            raise RuntimeError(self.driver_error)

    def cudnn_version(self):
        if self.built_for == CUDA_13 and min(self.cards) < (7, 5):
            raise RuntimeError("cuDNN version 92000 is not compatible with devices with SM < 7.5.")

    def install(self, monkeypatch):
        answers = {
            "cuda.is_available": self.is_available,
            "cuda.init": self.init,
            "cuda.is_initialized": lambda: False,
            "cuda.device_count": lambda: len(self.cards),
            "cuda.get_device_capability": self.cards.__getitem__,
            "cuda.get_device_name": lambda index: f"card {index}",
            "cuda.get_arch_list": self.built_for.split,
            "cuda.set_device": self.made_current.append,
            "backends.cuda.is_built": lambda: True,
            "backends.cudnn.version": self.cudnn_version,
            "version.cuda": "13.0",
        }
        for name, answer in answers.items():
            monkeypatch.setattr(f"torch.{name}", answer)
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        return self


@pytest.fixture
def folder(tmp_path):
    vocabulary = make_store(tmp_path, ["a b c"], ["a"], ["a"]).vocabulary
    save_model(TrainedModel(random_network("lstm", len(vocabulary)), vocabulary), tmp_path / "m")
    return tmp_path / "m"


def settings():
    cudnn = torch.backends.cudnn
    precisions = [f.fp32_precision for f in (cudnn, cudnn.rnn, torch.backends.cuda.matmul)]
    random = torch.get_rng_state().tolist()
    return precisions, cudnn.enabled, cudnn.deterministic, torch.get_num_threads(), random


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("wanted", ["auto", "cuda"])
@pytest.mark.parametrize(
    ("machine", "line"),
    [
        (Machine([(6, 1)]), r"card 0 \(compute capability 6.1\).*torch==[\d.]+\+cu126"),
        (Machine([(7, 0)]), "capability 7.0.*cu126"),
        (Machine([(3, 7)]), "capability 3.7.*no other build"),
        (Machine([(12, 0)], built_for=CUDA_12), "capability 12.0.*cu132"),
        (Machine([(8, 6), (6, 1)]), "SM < 7.5.*CUDA_VISIBLE_DEVICES.*cu126"),
        (Machine([(8, 6)], OLD_DRIVER.format(12040)), "CUDA 13.0.*stops at 12.4.*580.*cu126"),
        (Machine([], OLD_DRIVER.format(12040)), "stops at 12.4"),  # NVML cannot count MIG slices
        (Machine([(8, 6)], OLD_DRIVER.format(11040)), "stops at 11.4.*525 or later and.*cu126"),
        (Machine([(8, 6)], "CUDA unknown error\nmore"), "CUDA unknown error; .*nvidia-smi"),
    ],
)
def test_an_unusable_gpu_gets_one_line_with_the_cause_and_cure(monkeypatch, machine, line, wanted):
    machine.install(monkeypatch)
    with pytest.raises(NextwordError, match=rf"^torch .*{line}.*train\.device.*to cpu$"):
        choose_device(wanted)


@pytest.mark.parametrize(
    "machine",
    [
        Machine([(7, 5)]),
        Machine([(8, 9)]),
        Machine([(6, 1)], built_for=CUDA_12),
        Machine([(13, 0)], built_for="sm_90a compute_120"),
    ],
)
def test_a_usable_gpu_is_used(monkeypatch, machine):
    machine.install(monkeypatch)
    assert choose_device("auto") == device_after_training("cuda") == torch.device("cuda", 0)
    assert device_after_training("cpu") == CPU


@pytest.mark.parametrize("driver_error", [NO_DRIVER, "No CUDA GPUs are available"])
def test_with_no_gpu_auto_is_the_cpu_and_cuda_is_an_error(monkeypatch, driver_error):
    Machine([], driver_error).install(monkeypatch)
    assert choose_device("auto") == CPU
    with pytest.raises(NextwordError, match=r"is cuda, but .* finds 0 GPUs.*train\.device"):
        choose_device("cuda")


def test_hiding_the_gpus_hides_an_old_driver_too(monkeypatch):
    Machine([], OLD_DRIVER.format(12040)).install(monkeypatch)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert choose_device("auto") == CPU


def test_after_training_an_unusable_gpu_gives_way_to_the_cpu_and_says_so(monkeypatch, capsys):
    Machine([(6, 1)]).install(monkeypatch)
    assert device_after_training("cuda") == CPU
    (line,) = capsys.readouterr().err.splitlines()
    assert "using the CPU" in line
    assert "cu126" in line
    assert "train.device" not in line


@pytest.mark.parametrize(
    ("wanted", "given"),
    [
        ("cuda:1", "cuda:1"),
        (torch.device("cuda", 1), "cuda:1"),
        (torch.device("cpu"), "cpu"),
        ("cuda", "cuda:2"),
    ],
)
def test_load_goes_where_it_is_told_and_changes_no_setting(monkeypatch, folder, wanted, given):
    machine, moves = Machine([(8, 0)] * 3).install(monkeypatch), []
    monkeypatch.setattr("torch.cuda.is_initialized", lambda: True)
    monkeypatch.setattr("torch.cuda.current_device", lambda: 2)
    monkeypatch.setattr("torch.nn.Module.to", lambda own, device: moves.append(str(device)) or own)
    before = settings()
    model = nextword.load(folder, wanted)
    model.score("a b"), model.predict("a"), model.generate("a")
    assert moves[0] == given
    assert settings() == before
    assert machine.made_current == []


@pytest.mark.parametrize("wanted", ["mps", "cuda:2", "cuda:256", "cuda:-1", "gpu", None])
def test_a_device_that_cannot_be_had_gets_one_line(monkeypatch, folder, wanted):
    Machine([(8, 0)] * 2).install(monkeypatch)
    with pytest.raises(NextwordError, match=f"^the device is {wanted}, but .*$"):
        nextword.load(folder, wanted)


def test_on_a_gpu_every_product_is_exact_and_the_flags_come_back(tmp_path, monkeypatch, request):
    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), options=None):
            if function.__name__ in ("lstm", "lstm_cell", "linear"):
                seen.add((function.__name__, *settings()[0][1:]))
            return function(*arguments, **options or {})

    monkeypatch.setattr("torch.backends.mkldnn.is_available", lambda: False)
    request.addfinalizer(lambda: setattr(torch.backends.cuda.matmul, "fp32_precision", "none"))
    torch.backends.cuda.matmul.fp32_precision = "tf32"  # as a host program may have it
    model, seen = random_model(tmp_path), set()
    model.ensemble.predictor.device = torch.device("cuda")
    before = settings()
    with Watch():
        model.score("a b"), model.predict("a")
        unfinished = model.ensemble.predictor.read(
            texts := texts_of([[4, 5]]), exact_windows(texts)
        )
        next(unfinished)
    assert seen == {(name, "ieee", "ieee") for name in ("lstm", "lstm_cell", "linear")}
    assert settings() == before


def test_the_launcher_takes_no_gpu_and_each_process_takes_its_own(monkeypatch):
    machine, started = Machine([(8, 0)] * 2).install(monkeypatch), []
    monkeypatch.setattr("os.environ", {"LOCAL_RANK": "1"})
    monkeypatch.setattr("logging.disable", lambda level: None)
    monkeypatch.setattr("sys.argv", ["stages/train.py", "lstm"])
    monkeypatch.setattr("torch.distributed.run.run", started.append)
    with pytest.raises(NextwordError, match=r"finds 2 GPUs.*lower train\.processes"):
        launch(small_run(device="cuda", processes=3))
    launch(small_run(device="cuda", processes=2))
    assert (len(started), machine.made_current) == (1, [])
    with under_torchrun(monkeypatch, lambda backend: None), join_group("cuda"):
        assert machine.made_current == [torch.device("cuda", 1)]


@contextmanager
def under_torchrun(monkeypatch, start):
    answers = {"is_torchelastic_launched": True, "get_rank": 1, "get_world_size": 2}
    for name, answer in (answers | {"destroy_process_group": None}).items():
        monkeypatch.setattr(f"torch.distributed.{name}", lambda answer=answer: answer)
    monkeypatch.setattr("torch.distributed.init_process_group", start)
    with torch.backends.cudnn.flags():  # puts back what training sets
        yield


@pytest.mark.parametrize("at_the_start", [False, True])
def test_nccls_reason_is_shown(monkeypatch, at_the_start):
    def fail(*arguments):
        raise torch.distributed.DistBackendError(
            "NCCL error in: NCCLUtils.cpp:94, unhandled system error\nLast error:\n"
            "Error while creating shared memory segment\nException raised from create\nframe #0"
        )

    with (
        under_torchrun(monkeypatch, fail if at_the_start else lambda backend: None),
        pytest.raises(NextwordError, match=r"creating shared memory segment\s*$"),
        join_group("cpu"),
    ):
        fail()


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="no oneDNN")
def test_the_installed_torch_needs_no_slow_fallback(monkeypatch):
    monkeypatch.delattr("torch.nn.functional.linear")
    assert Predictor(random_network()).logits(torch.ones(64, 6)).shape == (64, 20)


@pytest.mark.parametrize("fate", ["gone", "changed"])
def test_torchs_private_calls_are_not_needed(tmp_path, monkeypatch, fate):
    def changed(*arguments):
        raise RuntimeError("expected at most 5 arguments")

    store = make_store(tmp_path, ["a b c", "b a"] * 20, ["a b"], ["a"])
    run = small_run(epochs=1, mixed_precision=False)
    network, dtype = fit(store, run)[0].network, training_dtype(CPU)
    losses = Predictor(network).score(store.valid).losses
    monkeypatch.delattr("torch.cpu._is_avx512_bf16_supported", raising=False)
    if fate == "gone":
        monkeypatch.setattr("torch.ops.mkldnn", object())
    else:
        monkeypatch.setattr("torch.ops.mkldnn._linear_pointwise", changed)
    assert training_dtype(CPU) == dtype
    assert fit(store, run)[0].network.embedding.equal(network.embedding)
    np.testing.assert_allclose(Predictor(network).score(store.valid).losses, losses, atol=1e-5)
