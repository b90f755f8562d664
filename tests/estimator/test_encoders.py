"""A model notices that its encoder has changed, and sees a question inside a long template."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.logs import BEST, WORDS, log_of, prompts
from support.running import command, matrix_of, run_quietly
from support.watching import features_and_scores

from sas_openml import InputError, Router
from sas_openml.selectors import KernelRidgeSelector

NEW = prompts(60, seed=1)
RULES = "".join(f"Rule {number} is to help with each case. " for number in range(40))


def write_encoder(folder, seed):
    """A tiny transformer with random weights, which takes 32 tokens."""
    library = pytest.importorskip("sentence_transformers")
    import torch
    import transformers

    words = [word for own in WORDS.values() for word in own]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    sizes = {"hidden_size": 32, "intermediate_size": 8, "max_position_embeddings": 32}
    layers = {"num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.BertConfig(vocab_size=len(vocabulary), **sizes, **layers)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        network = transformers.BertModel(config)
    network.save_pretrained(folder)
    numbers = {word: number for number, word in enumerate(vocabulary)}
    transformers.BertTokenizer(numbers).save_pretrained(folder)
    library.SentenceTransformer(str(folder)).save(str(folder), create_model_card=False)
    return folder


@pytest.fixture(scope="module")
def encoders(tmp_path_factory):
    return [write_encoder(tmp_path_factory.mktemp("encoder"), seed) for seed in (0, 1)]


@pytest.fixture(autouse=True)
def here(encoders, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(encoders[0], "encoder")
    log_of(prompts()).drop(columns="level").to_csv("log.csv", index=False)


def swap_weights(other):
    """The file keeps its size and its time, as after a copy of fine-tuned weights."""
    path = Path("encoder/model.safetensors")
    before = path.stat()
    shutil.copyfile(other / "model.safetensors", path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def fit(*flags):
    assert command("fit", "--log", "log.csv", *flags, "--to", "model") == 0


def test_a_model_notices_a_changed_encoder_even_while_it_serves(encoders):
    fit("--encoder", "encoder")
    serving = Router.load("model")
    swap_weights(encoders[1])
    with pytest.raises(InputError, match=r"encoder .* has changed"):
        serving.choose(NEW["text"][0])
    with pytest.warns(UserWarning, match=r"Refitting.*encoder .* has changed"):
        refitted = Router.load("model")
    assert (refitted.choose(NEW) == NEW["task"].map(BEST)).mean() > 0.9


def test_a_changed_encoder_is_not_answered_from_the_cache(encoders):
    def features():
        return matrix_of("run", log="log.csv", encoder="encoder").scenarios()[0].test.X

    before = features()
    swap_weights(encoders[1])
    assert np.abs(features() - before).max() > 0.1


def test_a_model_without_rows_refuses_a_changed_encoder_but_not_a_new_file(encoders):
    fit("--encoder", "encoder", "--no-rows", "--method", "single_best")
    shutil.copyfile("log.csv", "encoder/evaluation.csv")
    assert Router.load("model").choose(NEW["text"][0]) == "large"
    swap_weights(encoders[1])
    with pytest.raises(InputError, match="has changed"):
        Router.load("model")


def test_a_run_is_not_deployed_with_another_encoder(encoders, capsys):
    run_quietly("run", log="log.csv", encoder="encoder", selectors="ridge")
    swap_weights(encoders[1])
    assert command("fit", "run", "--method", "ridge", "--to", "model") == 2
    assert "has changed since the run" in capsys.readouterr().err


@pytest.mark.parametrize("flags", [(), ("--encoder", "encoder")], ids=["n-grams", "encoder"])
@pytest.mark.parametrize("template", [f"{RULES}\n{{}}", f"{RULES}\n{{}}\n{RULES}"], ids=["a", "b"])
def test_a_question_inside_a_long_template_is_seen(template, flags):
    """Of one length, so that only the words tell the tasks apart."""

    def wrapped(texts):
        return [template.format(text.ljust(90, "_")) for text in texts]

    log = pd.read_csv("log.csv")
    log.assign(text=wrapped(log["text"])).to_csv("log.csv", index=False)
    fit(*flags)
    chosen = Router.load("model").choose(pd.DataFrame({"text": wrapped(NEW["text"])}))
    assert (chosen == NEW["task"].map(BEST)).mean() > 0.9


def test_a_long_text_without_sentences_counts_to_its_end():
    fit("--encoder", "encoder")
    start = "array " * 100
    texts = pd.DataFrame({"text": [start + "sonnet", start + "python"]})  # of one length
    first, second = features_and_scores(Router.load("model"), KernelRidgeSelector, texts)[0]
    assert np.abs(first - second).max() > 1e-3
