"""Train a pretrained GPT-2 for one step under `SimulatorMode`, and judge its embedding gradients.

pip install torch transformers
python examples/train_step.py
"""

import argparse
import contextlib
import statistics
import sys
import time
from pydoc_data.topics import topics

import torch
import transformers

import ascendsim
from ascendsim.torch import SimulatorMode

MODEL = "distilbert/distilgpt2"


def load(name: str, sequences: int, length: int) -> tuple[torch.nn.Module, torch.Tensor]:
    """The model, and a batch of prose from the language reference that comes with Python."""
    words = " ".join(topics[topic] for topic in sorted(topics)).split()[: sequences * length]
    tokens = transformers.AutoTokenizer.from_pretrained(name)(" ".join(words), verbose=False).input_ids
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    return model.train(), torch.tensor(tokens[: sequences * length]).view(sequences, length)


def backward(model: torch.nn.Module, batch: torch.Tensor) -> float:
    torch.manual_seed(0)  # the same dropout each time
    model.zero_grad()
    loss = model(batch, labels=batch).loss
    loss.backward()
    return loss.item()


def embedding_gradients(model: torch.nn.Module, batch: torch.Tensor) -> dict[str, dict[str, torch.Tensor]]:
    """For each embedding: its indices, the gradient that reaches it, and the gradient that it gives its table.

    The last is taken at the embedding itself, because GPT-2's output layer adds to the same table's `grad`.
    """
    seen = {name: {} for name, module in model.named_modules() if isinstance(module, torch.nn.Embedding)}

    def watching(record: dict[str, torch.Tensor]) -> object:
        def after_forward(module: torch.nn.Module, inputs: tuple[torch.Tensor], output: torch.Tensor) -> None:
            output.grad_fn.register_hook(
                lambda given, received: record.update(
                    indices=inputs[0].flatten(),
                    upstream=received[0].flatten(end_dim=-2).clone(),
                    table=given[0].clone(),
                )
            )

        return after_forward

    with contextlib.ExitStack() as hooks:
        for name, record in seen.items():
            hooks.enter_context(model.get_submodule(name).register_forward_hook(watching(record)))
        backward(model, batch)
    return seen


def judge(table: torch.Tensor, indices: torch.Tensor, upstream: torch.Tensor) -> "ascendsim.Verdict":
    """Whether `table` holds the sums of these rows, added in any order."""
    ordered, pos = indices.sort(stable=True)
    zeros = torch.zeros_like(table)
    return ascendsim.judge("scatter_add_with_sorted", table, zeros, upstream, ordered, pos, same_kernel=False)


def compare(model: torch.nn.Module, batch: torch.Tensor) -> bool:
    """Hold the simulated gradients, and torch's own, to the sums of what reached the embeddings in plain torch."""
    plain = embedding_gradients(model, batch)
    with SimulatorMode() as mode:
        simulated = embedding_gradients(model, batch)
    print(mode.summary())
    right = [run.function for run in mode.runs].count("embedding_dense_backward") == len(plain)
    for name, theirs in plain.items():
        ours = simulated[name]["table"]
        verdicts = {"torch": judge(**theirs), "simulator": judge(ours, theirs["indices"], theirs["upstream"])}
        differing, largest = (ours != theirs["table"]).sum(), (ours - theirs["table"]).abs().max()
        print(f"\n{name}: {differing:,} of {ours.numel():,} elements differ from torch's, by up to {largest:.1e}")
        for source, verdict in verdicts.items():
            print(f"  {source:9}  {verdict.kind}, {'right' if verdict.right else 'WRONG'}")
            right &= bool(verdict.right)
    return right


def time_steps(model: torch.nn.Module, batch: torch.Tensor, repeats: int) -> None:
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    seconds, losses = {contextlib.nullcontext: [], SimulatorMode: []}, []
    for _ in range(repeats):
        for context, times in seconds.items():
            start = time.process_time()
            with context():
                losses.append(backward(model, batch))
                optimizer.step()
            times.append(time.process_time() - start)
    plain, simulated = map(statistics.median, seconds.values())
    print(f"\nThe loss went from {losses[0]:.3f} to {losses[-1]:.3f} in {len(losses)} steps, half of them simulated.")
    print(f"A step takes {plain:.2f} s in torch and {simulated:.2f} s under the mode: {simulated / plain:.2f} times.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model", default=MODEL, help="a name on the Hugging Face hub, or a folder")
    parser.add_argument("--sequences", type=int, default=4)
    parser.add_argument("--length", type=int, default=128, help="tokens in each sequence")
    parser.add_argument("--repeats", type=int, default=3, help="timed steps of each kind")
    options = parser.parse_args()

    torch.set_num_threads(1)  # as the simulator has
    model, batch = load(options.model, options.sequences, options.length)
    right = compare(model, batch)
    time_steps(model, batch, options.repeats)
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
