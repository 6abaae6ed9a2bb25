"""maia-llm says what NumPy says, however the work is divided and whatever goes wrong."""

import json
import re

import pytest
from guest import run_guest
from llama import MAIA_LLM, STORIES, Llama, llm_arguments, run_llm, tokens_of, write_safetensors

# Two prefill batches and a short one, and then decoding across a step of attention's span.
PROMPT = [(37 * n + 5) % 301 for n in range(115)]
STEPS = 18
SMALL = "--set clusters=2 --set tiles_per_cluster=3"
LOSS = "--set faults.packet_loss=0.02"


def dead(tile, when=""):
    return f"--set 'faults.inject=[{{kind: dead_tile, in: {tile}{when}}}]'"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Llama(tmp_path_factory.mktemp("llama"))


def generate(model, *options, node=""):
    run = run_llm(model.folder, PROMPT, STEPS, *options, node=f"{SMALL} {node}")
    assert re.fullmatch(rf"\d+(,\d+){{{STEPS - 1}}}\n", run.stdout)
    return tokens_of(run.stdout)


def table_of(stderr):
    lines = stderr[stderr.index("phase ") :].splitlines()
    heads, *rows = (re.findall(r"\S+(?: (?:ms|.?B|SRAM|chip|link)\b)?", line) for line in lines)
    return {row[0]: dict(zip(heads, row, strict=True)) for row in rows}


def bytes_in(cell):
    amount, unit = ("0 B" if cell == "-" else cell).split()
    return float(amount) * 1000 ** ["B", "kB", "MB", "GB"].index(unit)


PATHS = {
    "1 XPU": ("--xpus 1", ""),
    "2 XPUs": ("--xpus 2", ""),
    "4 XPUs": ("--xpus 4", ""),
    "split": ("--xpus 4 --split", ""),
    "packet loss": ("--xpus 4", LOSS),
    "a dead tile": ("--xpus 4", dead("xpu0.cluster0.tile0")),
}
MORE_PATHS = {
    "3 XPUs of 5 tiles": ("--xpus 3 --tiles 5", ""),
    "split singles": ("--xpus 2 --split --tiles 6", LOSS),
    "little SRAM": ("--xpus 2 --tiles 2", "--set tile.sram.size=32KiB"),
}


@pytest.mark.parametrize("path", PATHS | MORE_PATHS)
def test_f32_gives_numpys_greedy_tokens(model, path):
    options, node = (PATHS | MORE_PATHS)[path]
    tokens = generate(model, *options.split(), node=node)
    assert model.shortfall(PROMPT, tokens) == 0
    assert len(set(tokens)) > STEPS // 2


@pytest.mark.parametrize(
    ("weights", "cache"),
    [("bf16", "bf16"), ("mxfp8", "mxfp8"), ("mxfp4", "bf16"), ("f32", "mxfp4")],
)
def test_narrow_types_round_as_gfloat_does_and_alike_on_any_division(model, weights, cache):
    types = ("--type", weights, "--cache-type", cache)
    tokens = generate(model, *types)
    assert generate(model, *types, "--xpus", 4, "--split", "--tiles", 4) == tokens
    # f32 and float64 may round an activation to neighbouring values. Logits spread by about 1.5.
    assert model.shortfall(PROMPT, tokens, weights, cache) < 0.05
    if "mxfp4" in types:
        assert model.shortfall(PROMPT, tokens) > 0.2


LLAMA3 = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}


@pytest.mark.parametrize(
    "changes",
    [
        {"tie_word_embeddings": True, "dtype": "BF16"},
        {"num_key_value_heads": 1, "dtype": "F16"},
        {"num_key_value_heads": 6, "rope_scaling": {"type": "linear", "factor": 3}},
        {"rope_scaling": LLAMA3},
        {"rope_parameters": {"rope_type": "default", "rope_theta": 30.0}},
        {"hidden_size": 3, "intermediate_size": 2, "head_dim": 2},
    ],
    ids=lambda changes: "-".join(changes),
)
def test_other_llamas(changes, tmp_path):
    model = Llama(tmp_path, **changes)
    assert model.shortfall(PROMPT, generate(model, "--xpus", 4)) == 0


@pytest.mark.parametrize("scaling", [{}, {"rope_type": "linear", "factor": 3}])
def test_rope_scaling_beside_rope_parameters_keeps_their_theta(scaling, tmp_path):
    model = Llama(tmp_path, rope_scaling=scaling)
    config = model.config | {"rope_parameters": {"rope_type": "default", "rope_theta": 500.0}}
    del config["rope_theta"]
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert model.shortfall(PROMPT, generate(model)) == 0


@pytest.mark.parametrize("kept", [["lm_head"], ["lm_head", "model.embed_tokens"]])
def test_tied_embeddings_may_be_kept_under_either_name_or_both(kept, tmp_path):
    model = Llama(tmp_path, tie_word_embeddings=True)
    tensors = dict(model.tensors)
    table = tensors.pop("model.embed_tokens.weight")
    tensors |= {f"{name}.weight": table for name in kept}
    write_safetensors(tmp_path / "model.safetensors", tensors)
    assert model.shortfall(PROMPT, generate(model)) == 0


def test_a_sharded_checkpoint_and_a_config_as_an_editor_saves_it(tmp_path):
    model = Llama(tmp_path / "my model")
    (model.folder / "model.safetensors").unlink()
    places = {name: f"part {number % 3}.safetensors" for number, name in enumerate(model.tensors)}
    for file in set(places.values()):
        part = {name: model.tensors[name] for name in places if places[name] == file}
        write_safetensors(model.folder / file, part)
    (model.folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    config = json.dumps(model.config | {"rope_scaling": None, "vocab_size": 301.0}, indent="\t")
    (model.folder / "config.json").write_text(config, "utf-8-sig", newline="\r\n")
    tokens = tokens_of(run_llm(model.folder, " [7, 8]\n", 5, node=SMALL).stdout)
    assert model.shortfall([7, 8], tokens) == 0


def test_every_position_can_be_used_and_a_stop_id_ends_early(model):
    prompt = (PROMPT * 2)[:192]
    tokens = tokens_of(run_llm(model.folder, prompt, 9, node=SMALL).stdout)
    assert (len(tokens), model.shortfall(prompt, tokens)) == (9, 0)
    stopped = run_llm(model.folder, prompt, 9, "--stop-ids", f"999,{tokens[3]}", node=SMALL)
    assert tokens_of(stopped.stdout) == tokens[: tokens.index(tokens[3]) + 1]
    assert run_llm(model.folder, prompt, 0, node=SMALL).stdout == "\n"


@pytest.mark.parametrize(
    ("tile", "trigger"),
    [
        ("xpu1.cluster1.tile0", "on_access: {to: xpu0.hbm1}"),
        ("xpu0.cluster0.tile0", "on_access: {to: xpu0.cluster0.tile0.sync, after: 1000}"),
        ("xpu3.cluster1.tile0", "on_access: {to: xpu2.cluster0.tile0.sync, after: 3000}"),
    ],
    ids=["loading", "prefill", "decoding"],
)
def test_a_tile_that_dies_on_the_way_changes_no_token(model, tile, trigger):
    options = ("--xpus", 4, "--split", "--tiles", 3)
    run = run_llm(
        model.folder, PROMPT, STEPS, *options, node=f"{SMALL} {dead(tile, ', ' + trigger)}"
    )
    assert "a tile has died" in run.stderr
    tokens = tokens_of(run.stdout)
    assert (len(tokens), model.shortfall(PROMPT, tokens)) == (STEPS, 0)


def test_the_report_agrees_with_arithmetic_and_with_the_simulators_counts(model, tmp_path):
    stats = tmp_path / "stats.json"
    node = f"{SMALL} --stats '{stats}'"
    table = table_of(run_llm(model.folder, [1] * 20, 41, "--xpus", 4, "--split", node=node).stderr)
    assert list(table) == ["load", "prefill", "handover", "decode"]
    decode = table["decode"]
    assert (table["prefill"]["tokens"], decode["tokens"]) == ("20", "40")
    milliseconds = float(decode["simulated"].split()[0])
    assert float(decode["tokens/s"]) == pytest.approx(40e3 / milliseconds, rel=0.01)

    position = 2 * 2 * 3 * 10 * 4  # Bytes of cache: layers, K and V, heads, their size, f32.
    weights = sum(4 * tensor.size for name, tensor in model.tensors.items() if "embed" not in name)
    assert bytes_in(decode["HBM"]) == pytest.approx(40 * (weights + 64 * position), rel=0.02)
    assert bytes_in(table["handover"]["switch"]) == pytest.approx(20 * position, rel=0.01)
    assert decode["switch"] == "-"
    gathered = 2 * (60 + 70 + 173 + 70) + 70 + 150  # Each once, the embedding, half the logits.
    assert bytes_in(decode["pair link"]) == pytest.approx(40 * 4 * gathered, rel=0.01)

    counted = json.loads(stats.read_text())
    assert milliseconds * 1e6 < counted["simulated_ns"]
    stacks = [
        use["bytes"]
        for path, use in counted["channels"].items()
        if re.match(r"xpu[23].*stack", path)
    ]
    # Loading writes the weights twice and reads them once, and lists are written and scrubbed.
    assert 1 < sum(stacks) / bytes_in(decode["HBM"]) < 1.6


@pytest.fixture(scope="module")
def story():
    if not STORIES.is_dir():
        pytest.skip("MAIA_STORIES does not name a folder with stories260K")
    expected = json.loads((STORIES / "expected.json").read_text())
    return expected["prompt_ids"], expected["generated_ids"]


@pytest.mark.parametrize("path", PATHS)
def test_stories260k_tells_its_story(story, path):
    (prompt, expected), (options, node) = story, PATHS[path]
    run = run_llm(STORIES, prompt, 200, "--type", "f32", *options.split(), node=node)
    assert tokens_of(run.stdout) == expected


def in_guest(folder, prompt, steps, *options, cwd):
    arguments = llm_arguments("model", prompt, steps, *options)
    files = [MAIA_LLM, f"{folder}=model"]
    run = run_guest(["maia-llm", *arguments], cwd=cwd, files=files, options=SMALL.split())
    return tokens_of(run.stdout)


def test_the_same_tokens_come_in_a_linux_guest(model, tmp_path):
    tokens = in_guest(
        model.folder, PROMPT, STEPS, "--xpus", 4, "--split", "--tiles", 3, cwd=tmp_path
    )
    assert (len(tokens), model.shortfall(PROMPT, tokens)) == (STEPS, 0)


def test_stories260k_tells_its_story_in_a_linux_guest(story, tmp_path):
    prompt, expected = story
    assert in_guest(STORIES, prompt, 200, "--xpus", 4, cwd=tmp_path) == expected


@pytest.mark.parametrize("seed", range(20))
def test_it_is_clean_under_check_and_gives_numpys_tokens_however_it_is_shaken(model, seed):
    division = ["--xpus 1", "--xpus 2", "--xpus 4 --tiles 2", "--xpus 2 --split"][seed % 4]
    prompt = PROMPT[:5]
    node = f"{SMALL} --check --shake --seed {seed}"
    tokens = tokens_of(run_llm(model.folder, prompt, 3, *division.split(), node=node).stdout)
    assert (len(tokens), model.shortfall(prompt, tokens)) == (3, 0)
