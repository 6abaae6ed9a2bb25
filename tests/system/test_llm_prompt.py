"""maia-prompt turns text into ids and back, with a hub's model or a folder's."""

import json
import os
import runpy
import subprocess
import sys
from fnmatch import fnmatch

import pytest
from llama import STORIES, Llama
from tool import BUILD, PATIENCE_SECONDS

WORDS = [f"wörd{number}" for number in range(301)]
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "WhitespaceSplit"},
    "model": {
        "type": "WordLevel",
        "vocab": dict(zip(WORDS, range(301), strict=True)),
        "unk_token": WORDS[0],
    },
}


@pytest.fixture
def model(tmp_path):
    """Where the hub's client keeps someone/tiny."""
    repository = tmp_path / "hub/models--someone--tiny"
    (repository / "refs").mkdir(parents=True)
    (repository / "snapshots").mkdir()
    (repository / "refs/main").write_text("1" * 40)
    model = Llama(repository / "snapshots" / ("1" * 40))
    (model.folder / "tokenizer.json").write_text(json.dumps(TOKENIZER))
    return model


@pytest.fixture
def prompt(tmp_path):
    def run(*arguments, status=0):
        environment = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
        done = subprocess.run(
            [sys.executable, BUILD / "bin/maia-prompt", *map(str, arguments)],
            env={**os.environ, **environment, "MAIA_VP_OPTIONS": "--set tiles_per_cluster=1"},
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == status, done.stderr
        return done

    return run


def greedy(model, ids, steps):
    for _ in range(steps):
        ids = [*ids, int(model.logits(ids)[-1].argmax())]
    return ids[-steps:]


def ids_in(text):
    assert text.endswith("\n")
    return [WORDS.index(word) for word in text.split()]


def test_a_hub_name_and_a_text_give_the_text_that_follows(model, prompt):
    done = prompt("someone/tiny", "wörd5 $(wörd1) wörd9", "--steps", 6, "--xpus", 2, "--split")
    assert ids_in(done.stdout) == greedy(model, [5, 0, 9], 6)
    assert "handover" in done.stderr


def test_a_chat_follows_the_template_and_ends_with_the_end_token(model, prompt):
    template = (
        "{{ bos_token }} {% for m in messages %}{{ m.content }}{% endfor %}"
        "{% if add_generation_prompt %} wörd3{% endif %}"
    )
    settings = {"bos_token": {"content": "wörd2"}, "chat_template": template}
    (model.folder / "tokenizer_config.json").write_text(json.dumps(settings))
    answer = greedy(model, [2, 7, 3], 4)
    ends = {"eos_token_id": [300, answer[-1]]}
    (model.folder / "generation_config.json").write_text(json.dumps(ends))
    expected = answer[: answer.index(answer[-1]) + 1]
    assert ids_in(prompt(model.folder, "wörd7", "--chat").stdout) == expected


@pytest.mark.parametrize(
    ("file", "content", "arguments", "message"),
    [
        ("tokenizer.json", "{", ["wörd1"], "cannot use"),
        ("config.json", '{"model_type": "t5"}', ["wörd1"], 'model_type is "t5"'),
        ("generation_config.json", "[", ["wörd1"], "generation_config.json is not valid JSON"),
        ("tokenizer_config.json", "{}", ["wörd1", "--chat"], "has no chat template"),
        ("chat_template.jinja", "{% if %}", ["wörd1", "--chat"], "the chat template"),
        ("README.md", "", [""], "the prompt is empty"),
    ],
)
def test_bad_input_is_named(model, prompt, file, content, arguments, message):
    (model.folder / file).write_text(content)
    done = prompt(model.folder, *arguments, status=2)
    assert (done.stdout, message in done.stderr, "Traceback" in done.stderr) == ("", True, False)


def test_a_name_that_is_neither_a_folder_nor_on_the_hub(prompt):
    assert "someone/else is not a folder" in prompt("someone/else", "text", status=2).stderr


@pytest.mark.parametrize(("kind", "fetches_weights"), [("llama", True), ("qwen2", False)])
def test_only_a_llamas_weights_are_downloaded(kind, fetches_weights, tmp_path, monkeypatch):
    patterns = []

    def download(name, allow_patterns):
        patterns.extend(allow_patterns)
        return tmp_path

    (tmp_path / "config.json").write_text(json.dumps({"model_type": kind}))
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    assert runpy.run_path(str(BUILD / "bin/maia-prompt"))["find_model"]("some/one") == tmp_path
    assert any(fnmatch("model.safetensors", pattern) for pattern in patterns) == fetches_weights


@pytest.mark.skipif(not STORIES.is_dir(), reason="MAIA_STORIES does not name stories260K")
def test_stories260k_tells_its_story_in_words(prompt):
    story = json.loads((STORIES / "expected.json").read_text())["text"]
    start = "Once upon a time"
    told = start + prompt(STORIES, start, "--steps", 30).stdout.removesuffix("\n")
    assert (story.strip().startswith(told), len(told) > 80) == (True, True)
