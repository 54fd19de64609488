"""The nested-bigram methods, on code that people wrote and the same code in another style."""

import zipfile
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("lightgbm")

from scipy.sparse import csr_matrix
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from codeaudit.core.changes import FileChange
from codeaudit.training.published.classifiers import export_forest, predict_forest
from codeaudit.training.published.columns import Dictionary, Scaler
from codeaudit.training.published.detector import Detector
from codeaudit.training.published.groups import Example, extract, group_file
from codeaudit.training.published.recipe import CLASSIFIERS, Recipe
from codeaudit.training.published.runs import cross_validate, metrics, owner_folds
from experiments.nested_bigrams import leaking, with_bins, with_random_labels
from tests.support import assert_one_line_error, codeaudit, stdlib

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MODULES = ("bisect", "cmd", "copy", "fnmatch", "glob", "netrc", "queue", "sched")


def restyled(text):
    return text.replace("    ", "\t").replace("self", "this_one")


def whole(text, language="python"):
    return FileChange.whole("file", language, text)


def of_two(first, second, method, language="python"):
    examples = [
        Example(whole(first, language), True, "a"),
        Example(whole(second, language), False, "b"),
    ]
    return extract(examples, Recipe(method, group_lines=10, encoder=ENCODER))


@pytest.fixture(scope="module")
def examples():
    return [
        Example(whole(style(stdlib(name))), style is restyled, name)
        for style in (str, restyled)
        for name in MODULES
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, examples):
    top = tmp_path_factory.mktemp("classes")
    for example in examples:
        path = top / ("ai" if example.is_positive else "human") / example.owner / "module.py"
        path.parent.mkdir(parents=True)
        path.write_text(example.file.text, encoding="utf-8")
    return top


def figures(result):
    assert result.returncode == 0, result.stderr
    names, _, values = (line.strip("| ").split(" | ") for line in result.stdout.splitlines())
    return dict(zip(names, values, strict=True))


def test_a_window_is_a_fixed_number_of_added_lines():
    lines = ["\n" if number in (10, 11) else "x = 1\n" for number in range(1, 41)]
    file = FileChange("a.py", "python", "".join(lines), ((1, 15), (31, 38)))
    _, groups = group_file(file, 10)
    assert [group.ranges for group in groups] == [((1, 9),), ((12, 15), (31, 35)), ((36, 38),)]
    assert group_file(whole("\n\n"), 10) is None


def test_the_seven_layout_features():
    text = "if a_b:\n\tc = 1  # four\n\n# ab\n"
    layout = of_two(text, "x\n", "layout").layout[0] * len(text)
    assert layout.tolist() == pytest.approx([(7 + 14 + 0 + 4) / 4, (6 + 4) / 2, 7, 1, 1, 1, 1])


@pytest.mark.parametrize(
    ("other", "nested", "compressed"),
    [
        ("class A { int  x=f( 1 ); /* why */ }\n", True, True),
        ("class A { int y = f(1); }\n", False, True),
        ("class A { int x = f(x); }\n", False, False),
    ],
)
def test_nested_bigrams_see_names_and_compressed_ones_only_types(other, nested, compressed):
    for method, same in (("nb-f", nested), ("cnb-f", compressed)):
        (terms,) = of_two("class A { int x = f(1); }\n", other, method, "java").terms
        assert (terms[0].indices.tolist() == terms[1].indices.tolist()) is same


def test_bins_sum_terms_in_order_of_first_sight_and_drop_unknown_ones():
    def row(*keys):
        return csr_matrix((np.ones(len(keys)), keys, [0, len(keys)]), (1, 100))

    dictionary = Dictionary.fit(row(50, 7, 50, 90, 3, 20), bin_width=2)
    assert dictionary.count(row(7, 50, 50, 20, 99, 1)).toarray().tolist() == [[3, 0, 1]]


def test_scaling_is_winsorized_by_the_training_data():
    rare = np.arange(101) < 4
    scaler = Scaler.fit(csr_matrix(np.column_stack([np.arange(101.0), rare])))
    scaled = scaler.scale(csr_matrix([[-3.0, 0], [5, 0.1], [50, 0], [95, 0], [1e6, 9]]))
    assert scaled.tolist() == [[0, 0], [0, 1], [0.5, 0], [1, 0], [1, 1]]


def test_metrics():
    scores = np.array([0.2, 0.945, 1, 1, *np.arange(100) / 100])
    found = metrics(np.arange(104) < 4, scores)
    assert found["Accuracy"] == (3 + 51) / 104 and found["Precision"] == 3 / 52
    assert (found["Recall at 1%"], found["Recall at 10%"]) == (0.5, 0.75)


@pytest.mark.parametrize("form", [np.asarray, csr_matrix])
def test_the_exported_forest_votes_as_scikit_learn_does(form):
    matrix = np.random.default_rng(0).random((200, 5), np.float32).round(1)
    forest = RandomForestClassifier(10, random_state=0).fit(matrix[:99], matrix[:99].sum(1) > 2.5)
    votes = predict_forest(export_forest(forest), form(matrix))
    assert votes == pytest.approx(forest.predict_proba(matrix)[:, 1])


def test_folds_hold_out_whole_owners(examples):
    groups = extract(examples, Recipe("layout"))
    folds = list(owner_folds(groups, 0))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(groups)))
    for train, test in folds:
        assert not set(groups.owners[train]) & set(groups.owners[test])


def test_only_the_papers_protocol_predicts_random_labels(examples):
    recipe = Recipe("ewd-nb-f", "lightgbm", 10)
    groups = extract(examples[: len(MODULES)] + examples[-1:], recipe)
    every = np.arange(len(groups))
    groups = with_random_labels(
        replace(groups, files=every, owners=every, is_positive=every % 2 == 0)
    )
    recipe = with_bins(groups, recipe, 4)
    tested, leaked = leaking(groups, recipe)
    assert roc_auc_score(groups.is_positive[tested], leaked) > 0.8
    assert roc_auc_score(groups.is_positive, cross_validate(groups, recipe, 0, 1)) < 0.62


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_each_classifier_learns_and_survives_its_file(examples, classifier, tmp_path):
    recipe = Recipe("ewd-nb-f", classifier, 20, bin_width=2_000)
    groups = extract(examples, recipe)
    train, test = (groups.take(its) for its in next(owner_folds(groups, 0)))
    detector = Detector.fit(train, recipe, 0, 1)
    detector.save(tmp_path / "model.npz")
    probabilities = Detector.load(tmp_path / "model.npz").predict(test)
    assert probabilities.tolist() == detector.predict(test).tolist()
    assert roc_auc_score(test.is_positive, probabilities) > 0.9


def test_an_encoded_term_is_the_mean_of_the_cls_vector():
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
    network = transformers.AutoModel.from_pretrained(ENCODER)

    def cls_mean(text):
        return network(**tokenizer(text, return_tensors="pt")).last_hidden_state[0, 0].mean().item()

    code = "while x:\n    pass\n"
    spelled = {
        "cbn": ["while statement while x:", "block pass"],
        "ewd-nb-f+ewd-cbnb-cm": ["module while statement while x:", "while statement block pass"],
    }
    for method, texts in spelled.items():
        values = of_two(code, "y = f(1, 2, 3)\n", method).terms[-1][0].data * len(code)
        assert values.tolist() == pytest.approx([cls_mean(text) for text in texts], abs=1e-6)


def test_train_and_eval_take_a_method_and_a_folder_per_class(folder, tmp_path):
    model = tmp_path / "paper.npz"
    method = ("--method", "nb-f", "--classifier", "lightgbm", "--group-lines", 20, "-j", 1)
    assert codeaudit("train", folder, *method, "--output", model).returncode == 0
    assert "classifier" in zipfile.ZipFile(model).namelist()
    reversed_classes = figures(codeaudit("eval", folder, "--model", model, "--positive", "human"))
    assert reversed_classes["Method"] == "nb-f" and float(reversed_classes["AUC"]) < 0.1
    assert float(figures(codeaudit("eval", folder, *method))["AUC"]) > 0.9


def test_one_author_against_the_rest(tmp_path):
    for author, style in (("ada", restyled), ("bob", str), ("cy", str)):
        (project := tmp_path / author / "project").mkdir(parents=True)
        for name in MODULES:
            (project / f"{name}.py").write_text(style(stdlib(name)), encoding="utf-8")
    task = ("eval", tmp_path, "--positive", "ada", "--method", "cnb-f", "--classifier", "xgboost")
    assert_one_line_error(codeaudit(*task), "--split file")
    assert float(figures(codeaudit(*task, "--split", "file", "-j", 1))["AUC"]) > 0.9


def test_the_products_own_method_takes_a_folder_too(folder, tmp_path):
    trained = codeaudit("train", folder, "--output", tmp_path / "own.npz", "-j", 1)
    assert "on 16 of 16" in trained.stdout, trained.stderr
    result = codeaudit("eval", folder, "--model", tmp_path / "own.npz", "-j", 1)
    row = next(line for line in result.stdout.splitlines() if line.startswith("| python"))
    assert "| 8 / 8 / 0 / 0 | 1.000 |" in row


def test_bad_data_and_idle_options_are_named(folder, tmp_path):
    assert_one_line_error(codeaudit("eval", tmp_path), "a folder per class")
    assert_one_line_error(codeaudit("eval", folder, "--positive", "gpt"), "'gpt'", "ai, human")
    for options in (("--bin-width", 5), ("--robustness", "--method", "nb-f")):
        result = codeaudit("eval", folder, *options)
        assert result.returncode == 2 and options[0] in result.stderr
