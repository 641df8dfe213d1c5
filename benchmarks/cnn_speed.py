"""Both networks beside PyTorch and ONNX Runtime, with the same weights, batch and threads."""

import time
import warnings
from collections.abc import Callable

import numpy as np
import onnxruntime
import torch
from cnn_torch import DEFAULT, PAPER, Network, Shape, seeded
from common import WORK, example, print_table, record

SECONDS = 0.2
ROUNDS = 2


def timed(work: Callable[[], object], batch: int) -> list[float]:
    """Wall and CPU seconds for one input."""
    for _ in range(3):
        work()
    wall, cpu, done = time.perf_counter(), time.process_time(), 0
    while time.perf_counter() - wall < SECONDS:
        work()
        done += batch
    return [(time.perf_counter() - wall) / done, (time.process_time() - cpu) / done]


def training_step(network: Network, inputs: torch.Tensor) -> Callable[[], None]:
    optimiser = torch.optim.Adam(network.parameters(), lr=0.0, fused=True)
    labels = (torch.arange(len(inputs)) % 2).float()

    def step() -> None:
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(network(inputs), labels).backward()
        optimiser.step()

    return step


def onnx_inference(network: Network, inputs: torch.Tensor, threads: int) -> Callable[[], object]:
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(network, (inputs,), WORK / "cnn.onnx", input_names=["x"], dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session, feed = onnxruntime.InferenceSession(WORK / "cnn.onnx", options), {"x": inputs.numpy()}
    return lambda: session.run(None, feed)


def compare(name: str, shape: Shape, batch: int, threads: int) -> list[list[object]]:
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    network, inputs = seeded(shape), torch.rand(batch, shape[1], shape[0]) * 2 - 1
    files = WORK / "cnn.safetensors", WORK / "cnn.inputs"
    network.save(files[0])
    files[1].write_bytes(inputs.transpose(1, 2).contiguous().numpy().tobytes())
    infer = torch.inference_mode()(lambda: network(inputs))
    times: dict[str, list[list[float]]] = {}
    for _ in range(ROUNDS):
        ours = example("network_speed", *files, threads, SECONDS).result
        difference = float(np.abs(infer().numpy() - ours["logits"]).max())
        assert difference < 1e-5, difference
        # An example that is already right within 2% would skip its backward pass.
        assert np.abs(ours["logits"]).max() < 3.8
        ours["torch inference"] = timed(infer, batch)
        ours["torch training"] = timed(training_step(network, inputs), batch)
        ours["onnx"] = timed(onnx_inference(network, inputs, threads), batch)
        del ours["logits"]
        for key, pair in ours.items():
            times.setdefault(key, []).append(pair)
    best = {key: min(pairs) for key, pairs in times.items()}

    if threads == 1:
        for task in "inference", "training":
            ratio = best[f"torch {task}"][1] / best[task][1]
            target = "≥ 1.5" if (name, task) == ("paper", "training") else "≥ 2"
            record(
                f"CNN, {name}, {task}", "× PyTorch", [ratio], target, agreement=f"{difference:.0e}"
            )
        ratio = best["onnx"][1] / best["inference"][1]
        record(f"CNN, {name}, inference", "× ONNX Runtime", [ratio], "≥ 2")

    def beside(task: str, peer: str) -> str:
        wall, cpu = np.divide(best[peer], best[task])
        return f"{1e6 * best[peer][0]:.3g} ({wall:.1f}x, CPU {cpu:.1f}x)"

    return [
        [name, batch, threads, task, 1e6 * best[task][0], beside(task, f"torch {task}"), *rest]
        for task, rest in (
            ("inference", [beside("inference", "onnx"), difference]),
            ("training", ["", ""]),
        )
    ]


def main() -> None:
    cases = [("paper", PAPER, 64), ("default", DEFAULT, 256)]
    header = ["network", "batch", "threads", "task", "ours, µs", "PyTorch", "ONNX Runtime"]
    rows = [row for case in cases for threads in (1, 2) for row in compare(*case, threads)]
    print(f"PyTorch {torch.__version__}, ONNX Runtime {onnxruntime.__version__}")
    print_table([*header, "largest difference"], rows)


if __name__ == "__main__":
    main()
