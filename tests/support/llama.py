"""Makes Llama models with random weights, and runs them in NumPy and through maia-llm."""

import json
import os
import struct
import subprocess
from pathlib import Path

import numpy as np
from number_types import rounded
from tool import BUILD, PATIENCE_SECONDS, ROOT, Run

MAIA_LLM = BUILD / "bin/maia-llm"

# Karpathy's stories260K as a Hugging Face folder, with an expected.json of greedy tokens.
STORIES = Path(os.environ.get("MAIA_STORIES", ROOT.parent / "shared/models/stories260K"))

# No size is a multiple of 32, and neither the key heads nor any other divides by 4.
AWKWARD = {
    "model_type": "llama",
    "hidden_size": 70,
    "intermediate_size": 173,
    "num_hidden_layers": 2,
    "num_attention_heads": 6,
    "num_key_value_heads": 3,
    "head_dim": 10,
    "vocab_size": 301,
    "max_position_embeddings": 200,
    "rms_norm_eps": 1e-5,
    "rope_theta": 500.0,
    "tie_word_embeddings": False,
}


def shapes_of(config):
    hidden, wide = config["hidden_size"], config["intermediate_size"]
    queries = config["num_attention_heads"] * config["head_dim"]
    keys = config["num_key_value_heads"] * config["head_dim"]
    layer = {
        "input_layernorm": (hidden,),
        "self_attn.q_proj": (queries, hidden),
        "self_attn.k_proj": (keys, hidden),
        "self_attn.v_proj": (keys, hidden),
        "self_attn.o_proj": (hidden, queries),
        "post_attention_layernorm": (hidden,),
        "mlp.gate_proj": (wide, hidden),
        "mlp.up_proj": (wide, hidden),
        "mlp.down_proj": (hidden, wide),
    }
    shapes = {"model.embed_tokens": (config["vocab_size"], hidden), "model.norm": (hidden,)}
    if not config["tie_word_embeddings"]:
        shapes["lm_head"] = shapes["model.embed_tokens"]
    for number in range(config["num_hidden_layers"]):
        shapes |= {f"model.layers.{number}.{name}": shape for name, shape in layer.items()}
    return {f"{name}.weight": shape for name, shape in shapes.items()}


def encoded(tensor, dtype):
    """Toward zero for BF16."""
    if dtype == "BF16":
        return (tensor.view(np.uint32) >> 16).astype("<u2").tobytes()
    return tensor.astype({"F32": "<f4", "F16": "<f2", "I8": "i1"}[dtype]).tobytes()


def write_safetensors(path, tensors, dtype="F32", edit=lambda header: None):
    header = {"__metadata__": {"format": "pt"}}
    contents = [encoded(tensor, dtype) for tensor in tensors.values()]
    first = 0
    for (name, tensor), content in zip(tensors.items(), contents, strict=True):
        offsets = [first, first := first + len(content)]
        header[name] = {"dtype": dtype, "shape": list(tensor.shape), "data_offsets": offsets}
    edit(header)
    text = json.dumps(header).encode()
    path.write_bytes(b"".join([struct.pack("<Q", len(text)), text, *contents]))


class Llama:
    def __init__(self, folder, dtype="F32", **changes):
        self.folder = folder
        self.config = AWKWARD | changes
        rng = np.random.default_rng(6)
        self.tensors = {}
        for name, shape in shapes_of(self.config).items():
            noise = rng.standard_normal(shape, np.float32)
            tensor = 1 + noise / 4 if len(shape) == 1 else noise * (1.5 / shape[1] ** 0.5)
            if dtype == "BF16":
                tensor = (tensor.view(np.uint32) & 0xFFFF0000).view(np.float32)
            self.tensors[name] = tensor.astype(np.float16) if dtype == "F16" else tensor
        folder.mkdir(exist_ok=True)
        (folder / "config.json").write_text(json.dumps(self.config))
        write_safetensors(folder / "model.safetensors", self.tensors, dtype)

    def frequencies(self):
        rope = self.config.get("rope_scaling") or self.config.get("rope_parameters") or {}
        size = self.config["head_dim"]
        plain = rope.get("rope_theta", self.config["rope_theta"]) ** -(np.arange(0, size, 2) / size)
        if rope.get("rope_type") != "llama3":
            return plain / rope.get("factor", 1)
        context = rope["original_max_position_embeddings"]
        low, high = rope["low_freq_factor"], rope["high_freq_factor"]
        waves = context * plain / (2 * np.pi)
        return plain * np.interp(waves, [low, high], [1 / rope["factor"], 1])

    def logits(self, ids, weights="f32", cache="f32"):
        """After each token, in float64, with the roundings that docs/llm.md gives for the types."""
        config, count = self.config, len(ids)
        angles = np.outer(np.arange(count), self.frequencies())[:, None]

        def tensor(name):
            return self.tensors[f"{name}.weight"].astype(np.float64)

        def linear(x, name):
            x = x if weights == "f32" else rounded(x, "bf16")
            return x @ rounded(tensor(name), weights).T

        def norm(x, name):
            return (
                x / np.sqrt((x * x).mean(-1, keepdims=True) + config["rms_norm_eps"]) * tensor(name)
            )

        def heads(x, name):
            return linear(x, name).reshape(count, -1, config["head_dim"])

        def rotated(x):
            real, imaginary = np.split(x, 2, -1)
            turned = (real + 1j * imaginary) * np.exp(1j * angles)
            return np.concatenate([turned.real, turned.imag], -1)

        def cached(x):
            group = config["num_attention_heads"] // config["num_key_value_heads"]
            return rounded(x, cache).repeat(group, axis=1)

        x = tensor("model.embed_tokens")[ids]
        for layer in (f"model.layers.{n}" for n in range(config["num_hidden_layers"])):
            h = norm(x, f"{layer}.input_layernorm")
            q = rotated(heads(h, f"{layer}.self_attn.q_proj"))
            k = cached(rotated(heads(h, f"{layer}.self_attn.k_proj")))
            v = cached(heads(h, f"{layer}.self_attn.v_proj"))
            odds = np.tril(np.exp(np.einsum("qhd,khd->hqk", q, k) / config["head_dim"] ** 0.5))
            mixed = np.einsum("hqk,khd->qhd", odds / odds.sum(-1, keepdims=True), v)
            x = x + linear(mixed.reshape(count, -1), f"{layer}.self_attn.o_proj")
            h = norm(x, f"{layer}.post_attention_layernorm")
            gate = linear(h, f"{layer}.mlp.gate_proj")
            activated = gate / (1 + np.exp(-gate)) * linear(h, f"{layer}.mlp.up_proj")
            x = x + linear(activated, f"{layer}.mlp.down_proj")
        head = "model.embed_tokens" if config["tie_word_embeddings"] else "lm_head"
        return linear(norm(x, "model.norm"), head)

    def shortfall(self, prompt, tokens, *types):
        """The most by which a token's logit is below the best one: 0 if all are greedy."""
        logits = self.logits(prompt + tokens[:-1], *types)[len(prompt) - 1 :]
        return (logits.max(-1) - logits[np.arange(len(tokens)), tokens]).max()


def llm_arguments(folder, prompt, steps, *options):
    ids = prompt if isinstance(prompt, str) else ",".join(map(str, prompt))
    return list(map(str, ["--model", folder, "--prompt-ids", ids, "--steps", steps, *options]))


def run_llm(folder, prompt, steps, *options, node="", status=0):
    done = subprocess.run(
        [MAIA_LLM, *llm_arguments(folder, prompt, steps, *options)],
        env={**os.environ, "MAIA_VP_OPTIONS": node},
        capture_output=True,
        timeout=PATIENCE_SECONDS,
    )
    run = Run(done.returncode, done.stdout, done.stderr.decode(errors="replace"))
    assert run.status == status, run.stderr
    return run


def tokens_of(line):
    return [int(token) for token in line.split(",")]
