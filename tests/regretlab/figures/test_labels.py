"""A folder keeps the parts of each label, and those of an older folder are recovered."""

import json
import tomllib

import regretlab
from regretlab.reporting.recipe import sweeps
from tests.regretlab.figures.test_parameters import lines, titles
from tests.regretlab.sweeps import sweep

POLICIES = [
    {"name": "ucb1", "alpha": [1, 3], "label": "Ours (v=2)"},
    {"name": "ucb1", "alpha": [1, 3], "ties": "first"},
    {"name": "round-robin", "label": "Theirs (tuned)"},
]
INSTANCES = [{"kind": "bernoulli", "means": [[0.5, 0.4], [0.5, 0.3]], "label": "Easy"}]


def label_parts(results):
    entries = (entry for cell in results.cells for entry in (cell.instance, cell.policy))
    return {entry.label: (entry.base, entry.shown) for entry in entries}


def test_an_older_folder_selects_and_plots_as_a_new_one_does(tmp_path):
    new = label_parts(regretlab.run(sweep(policies=POLICIES, instances=INSTANCES), tmp_path))
    assert new["Easy (means=[0.5, 0.4])"] == ("Easy", {"means": "[0.5, 0.4]"})
    assert new["ucb1(ties=first, alpha=1)"] == ("ucb1", {"alpha": "1", "ties": "first"})
    manifest = json.loads((tmp_path / "manifest.json").read_bytes())
    for entry in manifest["instances"] + manifest["policies"]:
        del entry["base"], entry["shown"]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    old = regretlab.load(tmp_path)
    assert label_parts(old) == new
    assert len(old.select("Easy", "Ours (v=2)").cells) == 4
    names = ["Ours (v=2)", "ucb1(ties=first)", "Theirs (tuned)"]
    assert list(lines(old.plot(x="alpha").axes[0])) == names
    assert titles(old.plot(x="gap"))[0].startswith("Easy, ")


def test_the_reports_sweep_keeps_the_parts_of_the_users_labels():
    results = regretlab.run(sweep(policies=POLICIES[::2], instances=INSTANCES))
    (text,) = sweeps(results.cells)
    assert label_parts(regretlab.run(tomllib.loads(text))) == label_parts(results)


def test_a_label_that_only_looks_swept_keeps_its_text():
    policies = [{"name": "ucb1", "alpha": [1, 3], "label": "Ours (ties=fair)"}]
    results = regretlab.run(sweep(policies=policies))
    assert list(lines(results.plot(x="alpha").axes[0])) == ["Ours (ties=fair)"]
