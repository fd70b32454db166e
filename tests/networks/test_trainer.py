"""The trainer against a plain float64 backpropagation, itself checked by finite differences."""

import itertools
import os
import subprocess
import sys
from collections import Counter, namedtuple
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import preprocessing

from reroll.data import Dataset
from reroll.errors import InputError
from reroll.networks import Recipe, Trainer, Workers, backprop, lanes, machine
from reroll.networks.kernel import DIVERGED, FINISHED
from reroll.networks.layout import choices

FUNCTIONS = {
    "logistic": (special.expit, lambda z: special.expit(z) * special.expit(-z)),
    "tanh": (np.tanh, lambda z: 1 / np.cosh(z) ** 2),
    "relu": (lambda z: np.maximum(z, 0), lambda z: z > 0),
}
SCALINGS = {"standard": stats.zscore, "minmax": preprocessing.minmax_scale, "none": np.array}
recipes = st.builds(
    Recipe,
    hidden=st.sampled_from([0, 1, 3, 9, (4, 2), (2, 3, 2)]),
    activation=st.sampled_from(list(FUNCTIONS)),
    loss=st.sampled_from(["squared", "cross-entropy"]),
    momentum=st.sampled_from([0, 0.7]),
    init=st.sampled_from(["uniform", "glorot"]),
    init_scale=st.just(1),
    learning_rate=st.just(0.05),
    folds=st.sampled_from([1, 2, 5]),
    target=st.just(1),
    scaling=st.sampled_from(["standard", "minmax", "none"]),
    order=st.sampled_from(["fixed", "shuffled"]),
)


def blobs(rows=61, features=4, classes=3, spread=1.5):
    rng = np.random.default_rng(0)
    labels = np.arange(rows) % classes
    centres = rng.normal(size=(classes, features))
    return Dataset.from_arrays(
        "blobs", centres[labels] + spread * rng.normal(size=(rows, features)), labels
    )


def respond(weights, sizes, x, recipe):
    """Return each layer's matrix, its inputs with a leading 1, and its weighted sums."""
    layers, start = [], 0
    for inputs, units in itertools.pairwise(sizes):
        matrix = weights[start : (start := start + (1 + inputs) * units)].reshape(units, -1)
        layers.append((matrix, np.r_[1, x], matrix @ np.r_[1, x]))
        x = FUNCTIONS[recipe.activation][0](layers[-1][2])
    return layers


def loss(weights, sizes, x, label, recipe):
    z = respond(weights, sizes, x, recipe)[-1][2]
    target = np.eye(len(z))[label]
    if recipe.loss == "squared":
        return ((special.expit(z) - target) ** 2).sum() / 2
    return -(target * special.log_expit(z) + (1 - target) * special.log_expit(-z)).sum()


def gradient(weights, sizes, x, label, recipe):
    layers = respond(weights, sizes, x, recipe)
    z = layers[-1][2]
    delta = special.expit(z) - np.eye(len(z))[label]
    delta *= FUNCTIONS["logistic"][1](z) if recipe.loss == "squared" else 1
    parts = []
    for k in reversed(range(len(layers))):
        parts.insert(0, np.outer(delta, layers[k][1]).ravel())
        if k:
            delta = delta @ layers[k][0][:, 1:] * FUNCTIONS[recipe.activation][1](layers[k - 1][2])
    return np.concatenate(parts)


def split(dataset, recipe, fold):
    """The training and held-out patterns, as the manual describes them."""
    inputs, rows = SCALINGS[recipe.scaling](dataset.inputs), len(dataset.labels)
    order = np.random.default_rng(recipe.data_seed).permutation(rows)
    held = (recipe.folds - 1 - np.arange(rows) % recipe.folds == fold) & (recipe.folds > 1)
    return [[(inputs[i], dataset.labels[i]) for i in order[part]] for part in (~held, held)]


def shuffled(rows, seed, epoch):
    """Fisher and Yates's shuffle, driven by SplitMix64, in Python's own integers."""

    def mixed(z):
        for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
            z = (z ^ z >> shift) * factor % 2**64
        return z ^ z >> 31

    order, start = list(range(rows)), mixed(seed * 2**31 + epoch)
    for p in range(rows):
        k = (mixed((start + (p + 1) * 0x9E3779B97F4A7C15) % 2**64) >> 24) * (p + 1) >> 40
        order[p], order[k] = order[k], order[p]
    return order


def descend(weights, sizes, patterns, recipe, places=None):
    """Yield the weights after each epoch.

    If held-out patterns are shuffled too, ``places`` marks the training patterns among them all.
    """
    weights, velocity = weights.astype(float), 0
    places = np.ones(len(patterns), bool) if places is None else places
    for epoch in itertools.count():
        order = range(len(places))
        if recipe.order == "shuffled":
            order = shuffled(len(places), recipe.data_seed, epoch)
        for x, label in (patterns[places[:p].sum()] for p in order if places[p]):
            step = -recipe.learning_rate * gradient(weights, sizes, x, label, recipe)
            velocity = recipe.momentum * velocity + step
            weights = weights + velocity
        yield weights


def hits(weights, sizes, patterns, recipe):
    return np.array([respond(weights, sizes, x, recipe)[-1][2].argmax() == y for x, y in patterns])


@given(recipes, st.integers(0, 1000))
def test_the_reference_gradient_matches_finite_differences(recipe, seed):
    rng, sizes = np.random.default_rng(seed), [4, *recipe.layers, 3]
    weights = rng.normal(size=sum((1 + m) * n for m, n in itertools.pairwise(sizes)))
    rest = sizes, rng.normal(size=4), seed % 3, recipe
    nudges = 1e-6 * np.eye(len(weights))
    slopes = [(loss(weights + h, *rest) - loss(weights - h, *rest)) / 2e-6 for h in nudges]
    np.testing.assert_allclose(gradient(weights, *rest), slopes, atol=1e-7)


@given(recipes, st.integers(40, 43), st.integers(2, 4), st.booleans())
def test_weights_follow_the_reference(recipe, rows, classes, rotate_folds):
    dataset = blobs(rows, classes=classes, spread=5)
    dataset = Dataset.from_arrays("", dataset.inputs / 4, dataset.labels)
    trainer = Trainer(dataset, recipe, rotate_folds=rotate_folds)
    networks = trainer.start(range(3), seed=5)
    before = trainer.weights(networks).copy()
    trainer.train(networks, until=2)
    for run, (start, end) in enumerate(zip(before, trainer.weights(networks), strict=True)):
        training, _ = split(dataset, recipe, run % recipe.folds if rotate_folds else 0)
        places = trainer.patterns.folds != run % recipe.folds if rotate_folds else None
        epochs = descend(start, trainer.sizes, training, recipe, places)
        np.testing.assert_allclose(end, list(itertools.islice(epochs, 2))[-1], atol=2e-4)


@given(recipes, st.sampled_from([5, 60, 61, 62, 63, 70]))
def test_zeros_among_the_inputs_change_nothing(recipe, features):
    dataset, recipe = blobs(21, features, spread=5), replace(recipe, scaling="none")
    dataset = Dataset.from_arrays("", (dataset.inputs - 6).clip(0) / 9, dataset.labels)
    trainer = Trainer(dataset, recipe)
    network = trainer.start([0], seed=0)
    epochs = descend(
        trainer.weights(network)[0], trainer.sizes, split(dataset, recipe, 0)[0], recipe
    )
    expected = next(epochs)
    trainer.train(network, until=1)
    np.testing.assert_allclose(trainer.weights(network)[0], expected, atol=1e-4)


def test_runs_stop_at_the_epoch_where_the_reference_meets_the_target():
    dataset, recipe = blobs(spread=0.7), Recipe(target=0.7, learning_rate=0.1, max_epochs=15)
    trainer = Trainer(dataset, recipe, rotate_folds=True)
    networks = trainer.start(range(20), seed=0)
    before = trainer.weights(networks).copy()
    trainer.train(networks)
    for network, start in zip(networks, before, strict=True):
        rest = trainer.sizes, split(dataset, recipe, network["fold"])[0], recipe
        met = [hits(w, *rest).mean() >= 0.7 for w in itertools.islice(descend(start, *rest), 15)]
        assert (network["status"] == FINISHED) == any(met)
        assert network["epochs"] == (met.index(True) + 1 if any(met) else 15)
    assert 0 < (networks["status"] == FINISHED).sum() < 20


def test_measures_match_the_reference():
    dataset, recipe = blobs(), Recipe(hidden=[3, 2], activation="tanh", folds=4, target=1)
    trainer = Trainer(dataset, recipe, rotate_folds=True)
    networks, sizes = trainer.start(range(70), seed=0), trainer.sizes
    trainer.train(networks, until=3)
    measures = trainer.measure(networks)
    for run in 0, 33, 69:
        weights, parts = trainer.weights(networks)[run], split(dataset, recipe, run % 4)
        for name, part in zip(("training", "held_out"), parts, strict=True):
            error = np.mean([loss(weights, sizes, *pattern, recipe) for pattern in part])
            accuracy = hits(weights, sizes, part, recipe).mean()
            assert getattr(measures, f"{name}_accuracy")[run] == pytest.approx(accuracy)
            assert getattr(measures, f"{name}_error")[run] == pytest.approx(error, rel=1e-5)
        right, labels = hits(weights, sizes, parts[0], recipe), np.array([y for _, y in parts[0]])
        assert measures.recall[run] == pytest.approx([right[labels == c].mean() for c in range(3)])
        sums = [
            np.r_[*(z for *_, z in respond(weights, sizes, x, recipe)[:-1])] for x, _ in parts[0]
        ]
        slopes = FUNCTIONS["tanh"][1](np.array(sums)).mean(axis=0)
        assert measures.hidden_slope[run] == pytest.approx(slopes, abs=1e-5)


def test_measures_do_not_depend_on_the_workers():
    one, two = (Trainer(blobs(5000), Recipe(), Workers(jobs)) for jobs in (1, 2))
    networks = one.start(range(3001), seed=0)
    np.testing.assert_equal(vars(one.measure(networks)), vars(two.measure(networks)))


def test_the_logistic_function_is_as_exact_as_it_claims():
    @lanes.compiled
    def apply(width, array):
        view = array.values.wider(width)
        for i in lanes.each(array.vectors):
            view[i] = backprop.logistic(view[i])

    z = np.r_[np.linspace(-30, 30, 39_996), -1e30, 1e30, -np.inf, np.inf].astype(np.float32)
    ours = z.copy()
    apply(8, namedtuple("Array", "values vectors")(ours, len(z) // 8))
    np.testing.assert_allclose(ours, special.expit(z.astype(float)), atol=3e-7, rtol=0)


@pytest.mark.parametrize("order", ["fixed", "shuffled"])
@given(st.lists(st.integers(0, 99), min_size=1, unique=True), st.integers(1, 2), st.integers(0, 40))
def test_a_run_does_not_depend_on_its_company_the_workers_or_pauses(order, runs, jobs, pause):
    recipe = Recipe(target=0.8, learning_rate=0.1, momentum=0.5, max_epochs=40, order=order)
    trainer = Trainer(blobs(), recipe, Workers(jobs), rotate_folds=True)
    everyone, some = trainer.start(range(100), seed=3), trainer.start(runs, seed=3)
    trainer.train(everyone)
    trainer.train(some, until=pause * np.array(runs) % 41)
    trainer.train(some)
    assert some.tobytes() == everyone[runs].tobytes()


@given(
    recipes,
    st.sampled_from([(), (40,), (70, 33), (5, 64, 3), (2, 3, 2, 3, 2)]),
    st.sampled_from([2, 35]),
)
def test_every_layout_gives_the_same_bits(recipe, hidden, classes):
    recipe = replace(recipe, hidden=hidden or recipe.hidden, target=0.6, max_epochs=4)
    trainer, results = Trainer(blobs(71, classes=classes), recipe, rotate_folds=True), []
    for k in range(4):
        networks = trainer.start(range(2 * machine.register_lanes() + 3), seed=0)  # Two parts.
        with (
            mock.patch("reroll.networks.turns.best_layout", lambda of, *_, k=k: choices(of)[k]),
            mock.patch("reroll.networks.measures.choices", lambda of, k=k: [choices(of)[k]] * 4),
        ):
            trainer.train(networks)
            results.append((networks.tobytes(), vars(trainer.measure(networks))))
    np.testing.assert_equal(results[1:], [results[0]] * 3)


def test_recipes_of_one_lane_group_can_train_together():
    first = Recipe(target=0.8, learning_rate=0.1, max_epochs=30)
    second = Recipe(target=0.7, learning_rate=0.03, init="glorot", loss="cross-entropy")
    assert first.lane_group == second.lane_group != replace(first, momentum=0.5).lane_group
    trainers = [Trainer(blobs(), recipe) for recipe in (first, second)]
    apart = [trainer.start(range(9), seed=0) for trainer in trainers]
    together = np.concatenate(apart)
    trainers[0].train(together)
    for trainer, networks in zip(trainers, apart, strict=True):
        trainer.train(networks, until=30)
    assert together.tobytes() == np.concatenate(apart).tobytes()


@pytest.mark.slow
def test_the_processor_s_vector_width_does_not_change_a_run(tmp_path):
    if machine.register_lanes() < 8:
        pytest.skip("needs AVX2")
    code = (
        "import sys, reroll.cli, reroll.networks.machine as m\n"
        "if sys.argv[1] == 'avx2': m.PROCESSOR, m.FEATURES = 'haswell', '+avx,+avx2,+fma'\n"
        "reroll.cli.main(['sample', '--runs=40', '--max-epochs=300'])"
    )
    native, narrow = (
        subprocess.check_output(
            [sys.executable, "-c", code, kind],
            env=os.environ | {"REROLL_CACHE": f"{tmp_path}/{kind}"},
        )
        for kind in ("native", "avx2")
    )
    assert native == narrow
    assert b",1\n" in native


def test_initial_weights_are_uniform_and_differ_by_seed_and_attempt():
    trainer = Trainer(blobs(), Recipe(init_scale=3))
    first, *others = (
        trainer.weights(trainer.start(range(200), seed=seed, attempt=attempt)).ravel()
        for seed, attempt in [(0, 0), (1, 0), (0, 1)]
    )
    assert stats.kstest(first, stats.uniform(-3, 6).cdf).pvalue > 0.01
    assert np.abs(np.corrcoef([first, *others]) - np.eye(3)).max() < 0.05


@pytest.mark.parametrize("activation", FUNCTIONS)
@pytest.mark.parametrize("rate", [1e9, 1e30])
def test_diverging_weights_never_finish(activation, rate):
    recipe = Recipe(learning_rate=rate, activation=activation, target=0.1, max_epochs=20)
    trainer = Trainer(blobs(), recipe)
    networks = trainer.start(range(40), seed=0)
    trainer.train(networks)
    assert (networks["status"] == DIVERGED).all()


def test_every_order_of_the_patterns_is_equally_likely():
    counts = Counter(tuple(shuffled(4, seed, epoch)) for seed in range(3) for epoch in range(2000))
    assert len(counts) == 24
    assert stats.chisquare(list(counts.values())).pvalue > 0.01


@pytest.mark.parametrize("size", [1e4, 1e9, 1e14])
@pytest.mark.parametrize("hidden", [0, 3])
def test_large_raw_inputs_are_not_taken_for_divergence(size, hidden):
    dataset = blobs(spread=0.1)
    recipe = Recipe(hidden, scaling="none", loss="cross-entropy", max_epochs=20)
    trainer = Trainer(Dataset.from_arrays("", dataset.inputs * size, dataset.labels), recipe)
    networks = trainer.start(range(40), seed=0)
    trainer.train(networks)
    assert (networks["status"] != DIVERGED).all()
    assert hidden or size < 1e9 or (networks["status"] == FINISHED).all()


def test_raw_inputs_too_large_for_float32_are_refused():
    with pytest.raises(InputError, match="scaling=standard"):
        Trainer(Dataset.from_arrays("", [[1e30], [0]], [0, 1]), Recipe(scaling="none"))


@pytest.mark.parametrize(
    ("hidden", "words"),
    [(0, "no hidden layer"), (1, "of 1 logistic unit,"), ([8, 4], "layers of 8 and 4 logistic")],
)
def test_a_recipe_describes_itself(hidden, words):
    assert words in Recipe(hidden)._repr_markdown_()


def test_units_and_constant_columns_do_not_matter():
    dataset = blobs()
    plain, odd = (
        Trainer(Dataset.from_arrays("", np.c_[inputs, [constant] * 61], dataset.labels), Recipe())
        for inputs, constant in [(dataset.inputs, 0), (dataset.inputs * 1e200 + 3e200, 0.1)]
    )
    np.testing.assert_allclose(plain.patterns.inputs, odd.patterns.inputs, atol=1e-6)


@pytest.mark.parametrize(
    "settings",
    [
        {"hidden": -1},
        {"hidden": [3, 0]},
        {"hidden": [3] * 101},
        {"target": 98},
        {"activation": "sine"},
    ],
)
def test_a_bad_recipe_is_refused_by_name(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Recipe(**settings)


def test_networks_too_large_for_memory_are_refused():
    with pytest.raises(InputError, match="GB of memory"):
        Trainer(blobs(), Recipe(hidden=[4096] * 100))


@pytest.mark.parametrize("method", ["train", "measure"])
def test_networks_of_another_size_are_refused(method):
    networks = Trainer(blobs(), Recipe(hidden=2)).start(range(3), seed=0)
    with pytest.raises(InputError, match="these layers"):
        getattr(Trainer(blobs(), Recipe(hidden=9)), method)(networks)
