"""Measures how far maia-llm's greedy tokens are those of Transformers in float32.

It needs torch and transformers, which the project does not install. docs/llm.md has its results.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import huggingface_hub
import torch
import transformers

QUESTIONS = [
    "Explain in a few sentences why the sky is blue.",
    "Write a Python function that reverses a string.",
    "Give me three tips for a first visit to Paris.",
]
TYPES = ["f32/f32", "bf16/bf16", "mxfp8/bf16", "mxfp4/bf16", "f32/mxfp8", "f32/mxfp4"]


def on_maia(arguments: argparse.Namespace, types: str, prompt: list[int], steps: int) -> list[int]:
    weights, cache = types.split("/")
    command = [arguments.program, "--model", arguments.model, "--xpus", arguments.xpus]
    command += ["--type", weights, "--cache-type", cache, "--steps", steps]
    command += ["--prompt-ids", ",".join(map(str, prompt))]
    output = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True).stdout
    return [int(token) for token in output.split(b",")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--program", default="build/bin/maia-llm")
    parser.add_argument("--steps", type=int, default=40)
    parser.add_argument("--xpus", type=int, default=1)
    parser.add_argument("--types", nargs="+", default=TYPES, metavar="WEIGHTS/CACHE")
    arguments = parser.parse_args()
    if not Path(arguments.model).is_dir():
        arguments.model = huggingface_hub.snapshot_download(
            arguments.model, allow_patterns=["*.json", "model*.safetensors", "*.jinja"]
        )
    torch.set_grad_enabled(False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
    model = transformers.AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.float32)

    cases = []
    for question in QUESTIONS:
        chat = [{"role": "user", "content": question}]
        inputs = tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_tensors="pt"
        )
        prompt = inputs["input_ids"][0].tolist()
        whole = model.generate(**inputs, max_new_tokens=arguments.steps, do_sample=False)
        cases.append((prompt, whole[0, len(prompt) :].tolist()))

    print("| Weights | Cache | The same from the start | The same, given what went before |")
    print("|---|---|---|---|")
    all_right = True
    for types in arguments.types:
        starts = []
        agreed = total = 0
        for prompt, theirs in cases:
            ours = on_maia(arguments, types, prompt, len(theirs))
            same = [one == other for one, other in zip(ours, theirs, strict=True)]
            starts.append(f"{[*same, False].index(False)}/{len(same)}")
            logits = model(torch.tensor([prompt + ours[:-1]])).logits[0, len(prompt) - 1 :]
            agreed += int((logits.argmax(-1) == torch.tensor(ours)).sum())
            total += len(ours)
            all_right &= types != "f32/f32" or ours == theirs
        cells = [*types.split("/"), ", ".join(starts), f"{agreed}/{total} ({agreed / total:.0%})"]
        print(f"| {' | '.join(cells)} |", flush=True)
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
