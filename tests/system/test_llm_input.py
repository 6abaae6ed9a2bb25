"""What maia-llm cannot run it refuses, by name, with status 2 and nothing on standard output."""

import json
import random
import struct
import subprocess

import numpy as np
import pytest
from llama import MAIA_LLM, Llama, llm_arguments, run_llm, write_safetensors

UP = "model.layers.1.mlp.up_proj.weight"


@pytest.fixture
def model(tmp_path):
    return Llama(tmp_path)


def refusal(model, *options, prompt="1", steps=1, node=""):
    run = run_llm(model.folder, prompt, steps, *options, node=node, status=2)
    assert run.stdout == ""
    return run.stderr


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "gpt2"}, 'model_type is "gpt2", and only "llama" is supported'),
        ({"model_type": None}, "model_type is missing"),
        ({"architectures": ["LlamaForSequenceClassification"]}, "LlamaForSequenceClassification"),
        ({"hidden_act": "gelu"}, 'hidden_act is "gelu"'),
        ({"attention_bias": True}, "attention_bias is true"),
        ({"mlp_bias": True}, "mlp_bias is true"),
        ({"partial_rotary_factor": 0.5}, "partial_rotary_factor is 0.5"),
        ({"quantization_config": {"bits": 4}}, "quantized checkpoints are not supported"),
        ({"rope_scaling": {"rope_type": "yarn"}}, 'rope_scaling.rope_type is "yarn"'),
        ({"rope_parameters": {"rope_type": "linear"}}, "rope_parameters.factor is missing"),
        ({"rope_scaling": {"factor": 8}}, "rope_scaling.rope_type is missing"),
        ({"tie_word_embeddings": True}, "is true, but lm_head.weight differs from model.embed"),
        ({"rope_scaling": 2}, "rope_scaling is 2, not an object"),
        ({"hidden_size": None}, "hidden_size is missing"),
        ({"hidden_size": "70"}, 'hidden_size is "70", not a whole number'),
        ({"hidden_size": 2**32 + 70}, "not a whole number from 1 to 1048576"),
        ({"num_attention_heads": 0}, "num_attention_heads is 0"),
        ({"num_key_value_heads": 4}, "does not divide num_attention_heads"),
        ({"head_dim": 9}, "head_dim of 9"),
        ({"rms_norm_eps": -1}, "rms_norm_eps is -1, not a positive number"),
        ({"tie_word_embeddings": "no"}, "not true or false"),
        ({"intermediate_size": 172}, "has the shape [173, 70], but config.json gives it [172, 70]"),
        ({"num_hidden_layers": 10**6}, "has no tensor model.layers.2.input_layernorm.weight"),
        ({"num_hidden_layers": 1}, 'has the tensor "model.layers.1.'),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_a_setting(model, changes, message):
    (model.folder / "config.json").write_text(json.dumps(model.config | changes))
    assert message in refusal(model)


def with_header(text):
    return struct.pack("<Q", len(text)) + text


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("config.json", None, "cannot read"),
        ("config.json", lambda _: b"", "config.json is empty"),
        ("config.json", lambda good: good[:-9], "config.json is not valid JSON: parse error at"),
        ("config.json", lambda good: good.decode().encode("utf-16"), "is not in UTF-8"),
        ("config.json", lambda _: b"[" * 10**5 + b"]" * 10**5, "holds an array, not an object"),
        ("model.safetensors", None, "only safetensors files are supported"),
        ("model.safetensors", lambda good: good[:5], "is cut short"),
        ("model.safetensors", lambda good: good[:500], "is cut short"),
        ("model.safetensors", lambda good: good[:-1], "is cut short"),
        ("model.safetensors", lambda good: good[:5000] + good, "5000 bytes longer than its header"),
        ("model.safetensors", lambda good: good.replace(b"\n", b"\r\n"), "longer than its header"),
        ("model.safetensors", lambda _: b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
        ("model.safetensors", lambda _: with_header(b"{oops"), "is not valid JSON"),
        ("model.safetensors", lambda _: with_header(b'{"a": 1}'), 'the entry of "a" is damaged'),
    ],
)
def test_a_damaged_file(model, file, damage, message):
    path = model.folder / file
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    assert message in refusal(model)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dtype": "F8_E4M3"}, f'{UP} has the dtype "F8_E4M3"'),
        ({"dtype": "F16"}, "but its shape and dtype take"),
        ({"shape": [173, -70]}, "is damaged"),
        ({"data_offsets": [0, 173 * 70 * 4]}, "its tensors overlap at offset 0"),
        ({"data_offsets": [0, 0]}, "its tensors leave a gap"),
        ({"data_offsets": [0]}, "is damaged"),
        ({"data_offsets": [0, 2**64 - 1]}, "is cut short"),
    ],
)
def test_a_tensors_entry(model, changes, message):
    path = model.folder / "model.safetensors"
    write_safetensors(path, model.tensors, edit=lambda header: header[UP].update(changes))
    assert message in refusal(model)


def test_a_tensor_that_a_llama_does_not_have(model):
    extra = {"model.layers.0.self_attn.q_norm.weight": np.ones(10, np.float32)}
    write_safetensors(model.folder / "model.safetensors", model.tensors | extra)
    assert "q_norm" in refusal(model)


@pytest.mark.parametrize(("name", "value"), [(UP, np.inf), ("lm_head.weight", np.nan)])
def test_a_weight_that_spoils_the_logits(model, name, value):
    model.tensors[name][9, 3] = value
    write_safetensors(model.folder / "model.safetensors", model.tensors)
    assert "a logit for position 1 is nan" in refusal(model, node="--set xpus=1 --set clusters=1")


def test_an_index_cannot_lead_out_of_its_folder(model):
    (model.folder / "model.safetensors").unlink()
    index = {"weight_map": {UP: "../other.safetensors"}}
    (model.folder / "model.safetensors.index.json").write_text(json.dumps(index))
    assert "is not the name of a file in its folder" in refusal(model)


def test_no_damage_to_a_header_crashes(model):
    path = model.folder / "model.safetensors"
    good = path.read_bytes()
    rng = random.Random(1)
    for _ in range(60):
        damaged = bytearray(good)
        damaged[rng.randrange(8 + struct.unpack_from("<Q", good)[0])] = rng.choice(b'09-[]{}",\xff')
        path.write_bytes(damaged)
        # A model that is still whole gets as far as the prompt.
        assert refusal(model, prompt="999").startswith("maia-llm: error: ")


@pytest.mark.parametrize(
    ("options", "keywords", "message"),
    [
        ("", {"prompt": "1,,2"}, "--prompt-ids: '' is not a whole number"),
        ("", {"prompt": "1 2"}, "'1 2' is not a whole number"),
        ("", {"prompt": "301"}, "301 is not among the model's 301 tokens"),
        ("", {"steps": "1e3"}, "--steps: '1e3'"),
        ("", {"steps": 201}, "need 201 positions, but the model's max_position_embeddings is 200"),
        ("--xpus 5", {}, "--xpus: '5' is not a whole number from 1 to 4"),
        ("--xpus 2", {"node": "--set xpus=1 --set clusters=1"}, "--xpus is 2, but the node has 1"),
        ("--type int8", {}, "'int8' is not f32, bf16, mxfp8 or mxfp4"),
        ("--split", {}, "--split needs --xpus 2 or 4"),
        ("--tile 2", {}, "unrecognised option '--tile'"),
        ("stray", {}, "positional"),
        ("", {"node": "--set xpus=1 --set tile.sram.size=4KiB"}, "does not fit a tile's SRAM"),
    ],
)
def test_a_command_line(model, options, keywords, message):
    assert message in refusal(model, *options.split(), **keywords)


def test_output_that_cannot_be_written_is_an_error(model):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        command = [MAIA_LLM, *llm_arguments(model.folder, [1], 2)]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, "cannot write standard output" in done.stderr) == (1, True)
