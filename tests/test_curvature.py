"""The arithmetic of both modes, against references that run every text alone and in full."""

import random
import shutil
from statistics import fmean

import pytest
from msgspec.structs import replace

pytest.importorskip("transformers")

import torch
import transformers

from codeaudit.core.errors import CodeauditError
from codeaudit.core.findings import Passage
from codeaudit.detection.curvature.infilling import (
    END_MARKERS,
    FORMATS,
    TEMPERATURE,
    Infiller,
    mask_lines,
)
from codeaudit.detection.curvature.language_model import (
    CODE_TOKENS,
    CONTEXT_TOKENS,
    load_language_model,
)
from codeaudit.detection.curvature.measure import measure, tail_log_probs, variants
from codeaudit.detection.curvature.passages import passage_of
from codeaudit.detection.curvature.settings import DEFAULT_MODEL, CurvatureSettings
from codeaudit.languages.notebooks import FILLER
from tests.support import HUMAN_PYTHON

PASSAGE = Passage(
    "import os\n\n\ndef sizes(names):\n",
    "    total = 0\n    for name in names:\n\n        total += os.stat(name).st_size\n"
    "    return total\n",
)
SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
# The architectures of the models whose formats we know, and of PolyCoder.
ARCHITECTURES = {
    "InCoder": ("xglm", {"ffn_dim": 32, "init_std": 0.3}),
    "StarCoder": ("gpt_bigcode", {}),
    "Qwen2.5-Coder": ("qwen2", {"intermediate_size": 32, "num_key_value_heads": 1}),
    None: ("gpt_neox", {"intermediate_size": 32}),
}


@pytest.fixture(scope="module")
def surrogate():
    return load_language_model(DEFAULT_MODEL, "auto")


@pytest.fixture(scope="module")
def in_full_precision():
    return transformers.AutoModelForCausalLM.from_pretrained(DEFAULT_MODEL, dtype=torch.float32)


def untrained(folder, kind, markers=(), **options):
    """A real architecture and tokenizer with few and random weights, as a model's folder."""
    special = list(dict.fromkeys(["<|endoftext|>", *markers]))
    tokenizer = transformers.GPT2Tokenizer().train_new_from_iterator(
        [HUMAN_PYTHON], 400, new_special_tokens=special, show_progress=False
    )
    tokenizer.save_pretrained(folder)
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), initializer_range=0.3, **SMALL, **options
    )
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module", params=ARCHITECTURES)
def small(request, tmp_path_factory):
    kind, options = ARCHITECTURES[request.param]
    known = FORMATS.get(request.param)
    markers = (*known.opening, *known.gap, *known.closing, *END_MARKERS) if known else ()
    folder = untrained(tmp_path_factory.mktemp(kind), kind, markers, **options)
    return request.param, load_language_model(folder, "cpu")


def plain_tail(network, tokenizer, passage, gamma):
    """The last tokens of the code, and the distribution that each was drawn from."""
    ids = [tokenizer.bos_token_id, *tokenizer.encode(passage.context + passage.code)]
    read = [len(tokenizer.decode(ids[1 : at + 1])) for at in range(len(ids))]
    in_code = [at for at in range(len(ids)) if read[at] > len(passage.context)]
    with torch.no_grad():
        rows = network(torch.tensor([ids])).logits[0].double().log_softmax(-1)
    return [(ids[at], rows[at - 1]) for at in in_code[int(gamma * len(in_code)) :]]


def plain_log_probs(*arguments):
    return [float(row[token]) for token, row in plain_tail(*arguments)]


@pytest.mark.parametrize("gamma", [0, 0.5])
def test_fast_is_the_z_score_among_the_models_own_samples(surrogate, in_full_precision, gamma):
    tail = plain_tail(in_full_precision, surrogate.tokenizer, PASSAGE, gamma)
    torch.manual_seed(0)
    sampled = sum(row[torch.multinomial(row.exp(), 50_000, replacement=True)] for _, row in tail)
    expected = (sum(row[token] for token, row in tail) - sampled.mean()) / sampled.std()
    value = measure(PASSAGE, CurvatureSettings.of("fast", gamma=gamma))
    assert value == pytest.approx(float(expected), abs=0.08)


def test_perturb_is_the_papers_formula_on_real_refills(surrogate, in_full_precision):
    settings = CurvatureSettings.of("perturb", gamma=0.5, masked_lines=1, perturbations=3)
    texts = variants(PASSAGE, settings)
    original, *refills = (
        fmean(plain_log_probs(in_full_precision, surrogate.tokenizer, text, 0.5)) for text in texts
    )
    assert measure(PASSAGE, settings) == pytest.approx(original - fmean(refills), abs=0.08)
    assert texts[0] == PASSAGE and len(set(texts)) > 2
    for text in texts:
        lines = [line for line in text.code.splitlines() if line.strip()]
        assert len(lines) == 4
        assert sum(line in lines for line in PASSAGE.code.splitlines()) >= 3


@pytest.mark.parametrize("gamma", [0, 0.5, 0.99])
def test_shared_prefixes_change_no_probability(small, gamma):
    _, model = small
    code = PASSAGE.code
    codes = [code, code, code[:30], code + "x = 1\n", "pass\n", "#" + code, code.replace("+", "-")]
    passages = [replace(PASSAGE, code=its) for its in codes]
    for passage, tail in zip(passages, tail_log_probs(model, passages, gamma), strict=True):
        expected = plain_log_probs(model.network, model.tokenizer, passage, gamma)
        assert tail == pytest.approx(expected, abs=1e-3)


def test_prompts_follow_each_models_format(small):
    name, model = small
    assert (
        model.decode(Infiller(model).prompt("A", "B"))
        == {
            "InCoder": "<|endoftext|>A<|mask:0|>B<|mask:1|><|mask:0|>",
            "StarCoder": "<fim_prefix>A<fim_suffix>B<fim_middle>",
            "Qwen2.5-Coder": "<|fim_prefix|>A<|fim_suffix|>B<|fim_middle|>",
            None: "<|endoftext|>A",
        }[name]
    )


def test_a_batch_of_refills_samples_as_each_would_alone(small):
    _, model = small
    infiller = Infiller(model)
    for index, refill in enumerate(infiller.refills(PASSAGE, 2, 3, seed=7)):
        gap = mask_lines(PASSAGE.code, 2, random.Random(f"7 {index} {PASSAGE.code}"))
        prompt, written = infiller.prompt(PASSAGE.context + gap.before, gap.after), []
        for _ in range(6):
            logits = model.network(torch.tensor([prompt + written])).logits[0, -1]
            below = (logits / TEMPERATURE).softmax(-1).cumsum(-1) < gap.draw.random()
            if (token := int(below.sum())) in model.tokenizer.all_special_ids:
                break
            written.append(token)
        assert refill.code.startswith(gap.before + model.decode(written).rstrip("\ufffd"))
        assert refill.code.endswith(gap.after)
        assert not any(token in refill.code for token in model.tokenizer.all_special_tokens)


def test_the_seed_decides_the_refills_and_their_number_does_not(tmp_path):
    infiller = Infiller(load_language_model(untrained(tmp_path, "gpt2"), "cpu"))
    many = infiller.refills(PASSAGE, 1, 22, seed=0)
    assert len(set(many)) > 15
    assert infiller.refills(PASSAGE, 1, 2, seed=0) == many[:2]
    assert infiller.refills(PASSAGE, 1, 2, seed=1) != many[:2]


def test_a_passage_is_the_added_lines_after_those_above_them():
    lines = ["a", FILLER, "b", "c", "old", "d", "after"]
    assert passage_of(lines, [(3, 4), (6, 6)]) == Passage("a\n", "b\nc\nd\n")


def test_a_mask_counts_lines_that_are_not_blank():
    gaps = [mask_lines(PASSAGE.code, 2, random.Random(seed)) for seed in range(30)]
    assert len({gap.masked for gap in gaps}) == 3
    for gap in gaps:
        assert gap.before + gap.masked + gap.after == PASSAGE.code
        assert sum(bool(line.strip()) for line in gap.masked.splitlines()) == 2
    assert mask_lines("a\nb\n", 8, random.Random(0)).masked == "a\nb\n"


@pytest.mark.parametrize(
    "text", [HUMAN_PYTHON, "x = '" + "漢 " * 2_000 + "'\n"], ids=["long", "wide"]
)
def test_a_long_passage_is_cut_to_fit(surrogate, text):
    short = surrogate.shorten(Passage(text, text))
    assert text.endswith(short.context) and len(surrogate.encode(short.context)) <= CONTEXT_TOKENS
    assert text.startswith(short.code) and 300 < len(surrogate.encode(short.code)) <= CODE_TOKENS


def test_code_that_spells_a_special_token_is_only_text(surrogate):
    assert surrogate.start_token not in surrogate.encode('END = "<|endoftext|>"')


@pytest.mark.parametrize("kind", ["bloom", "mamba"])
def test_perturb_refuses_a_model_that_would_mix_up_the_branches(tmp_path, kind):
    folder = untrained(tmp_path, kind)
    assert abs(measure(PASSAGE, CurvatureSettings.of("fast", folder))) > 0
    with pytest.raises(CodeauditError, match="attention masks"):
        measure(PASSAGE, CurvatureSettings.of("perturb", folder))


def test_a_folder_in_the_repository_cannot_pose_as_a_hub_model(tmp_path, monkeypatch):
    untrained(tmp_path / DEFAULT_MODEL, "gpt2")
    monkeypatch.chdir(tmp_path)
    load = load_language_model.__wrapped__
    assert load(DEFAULT_MODEL, "cpu").network.config.model_type == "llama"
    assert load(f"./{DEFAULT_MODEL}", "cpu").network.config.model_type == "gpt2"


def test_a_folder_gets_neither_its_code_run_nor_its_pickle_read(tmp_path):
    pickled, custom = tmp_path / "pickled", tmp_path / "custom"
    network = load_language_model(untrained(pickled, "gpt2"), "cpu").network
    shutil.copytree(pickled, custom)
    torch.save(network.state_dict(), pickled / "pytorch_model.bin")
    (pickled / "model.safetensors").unlink()
    (custom / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n")
    (custom / "config.json").write_text('{"model_type": "x", "auto_map": {"AutoConfig": "own.X"}}')
    for folder in (pickled, custom):
        with pytest.raises(CodeauditError, match="cannot load the model"):
            load_language_model(str(folder), "auto")
    assert not (tmp_path / "ran").exists()


def test_the_preset_names_the_papers_pair():
    settings = CurvatureSettings.of("perturb", "paper")
    assert settings.models == ("NinedayWang/PolyCoder-160M", "facebook/incoder-6B")
    assert (settings.masked_lines, settings.perturbations, settings.gamma) == (8, 20, 0.9)
