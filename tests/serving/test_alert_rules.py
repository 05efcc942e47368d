"""Each scenario is put to the real promtool and to the webhook's evaluator, which must agree."""

import os
import re
import shutil
import subprocess

import httpx
import pytest
import yaml
from prometheus_client.samples import Sample

from keepwell.monitoring.alerts import Evaluator, prometheus_rules

MINUTES = 70
RULES = {rule["alert"]: rule for rule in yaml.safe_load(prometheus_rules())["groups"][0]["rules"]}

# Each series has a first value, and what it gains a minute.
HEALTHY = {
    'up{job="keepwell"}': (1, 0),
    "keepwell_store_up": (1, 0),
    'keepwell_writes_total{outcome="stored"}': (0, 50),
    'keepwell_writes_total{outcome="failed"}': (3, 0),
    'keepwell_recalls_total{call="recall",outcome="ok"}': (0, 100),
    'keepwell_recalls_total{call="recall",outcome="failed"}': (0, 0),
    "keepwell_empty_recalls_total": (0, 30),
    'keepwell_recall_seconds_bucket{le="1.0"}': (0, 100),
    'keepwell_recall_seconds_bucket{le="2.5"}': (0, 100),
    'keepwell_recall_seconds_bucket{le="+Inf"}': (0, 100),
    'keepwell_canary_ok{role="agent"}': (1, 0),
    "keepwell_canary_age_seconds": (30, 0),
    'keepwell_denials_total{role="agent"}': (0, 1),
    "keepwell_review_backlog": (40, 0),
    "keepwell_review_oldest_seconds": (0, 60),
    "keepwell_jobs_failing": (0, 0),
    "keepwell_last_consolidation_age_seconds": (80_000, 60),
}
# The alert, the series that goes wrong and how, and the labels that the alert gets.
FAULTS = [
    ("Down", 'up{job="keepwell"}', (0, 0), {"job": "keepwell"}),
    ("StoreUnreachable", "keepwell_store_up", (0, 0), {}),
    ("WritesFailing", 'keepwell_writes_total{outcome="failed"}', (0, 1), {"outcome": "failed"}),
    (
        "RecallsFailing",
        'keepwell_recalls_total{call="recall",outcome="failed"}',
        (0, 1),
        {"outcome": "failed"},
    ),
    ("RoleLostAccess", 'keepwell_canary_ok{role="agent"}', (0, 0), {"role": "agent"}),
    ("CanarySilent", "keepwell_canary_age_seconds", (0, 60), {}),
    ("Denials", 'keepwell_denials_total{role="agent"}', (0, 5), {"role": "agent"}),
    ("RecallSlow", 'keepwell_recall_seconds_bucket{le="1.0"}', (0, 95), {}),
    ("RecallsEmpty", "keepwell_empty_recalls_total", (0, 80), {}),
    ("ReviewBacklog", "keepwell_review_backlog", (101, 0), {}),
    ("ReviewBacklog", "keepwell_review_oldest_seconds", (15 * 86_400, 60), {}),
    ("JobsFailing", "keepwell_jobs_failing", (1, 0), {}),
    ("ConsolidationStalled", "keepwell_last_consolidation_age_seconds", (200_000, 60), {}),
]
SCENARIOS = [
    (HEALTHY, None, {}),
    *(({**HEALTHY, one: wrong}, f"Keepwell{name}", labels) for name, one, wrong, labels in FAULTS),
]

needs_promtool = pytest.mark.skipif(
    not shutil.which("promtool") and not os.environ.get("CI"), reason="promtool is absent"
)


def summary_of(alert):
    return RULES[alert]["annotations"]["summary"].replace("{{ $labels.role }}", "agent")


def promtool(*arguments, **options):
    done = subprocess.run(["promtool", *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@needs_promtool
def test_in_prometheus_each_fault_raises_its_alert_and_no_other(cli, tmp_path):
    def case(series, firing, labels):
        def expected(alert):
            return {
                "exp_labels": RULES[alert]["labels"] | labels,
                "exp_annotations": {"summary": summary_of(alert)},
            }

        return {
            "interval": "1m",
            "input_series": [
                {"series": name, "values": f"{first}+{gain}x{MINUTES}"}
                for name, (first, gain) in series.items()
            ],
            "alert_rule_test": [
                {
                    "eval_time": f"{MINUTES}m",
                    "alertname": alert,
                    "exp_alerts": [expected(alert)] if alert == firing else [],
                }
                for alert in RULES
            ],
        }

    assert {firing for _, firing, _ in SCENARIOS} == {None, *RULES}
    tests = {"rule_files": ["rules.yml"], "tests": [case(*scenario) for scenario in SCENARIOS]}
    (tmp_path / "rules.yml").write_text(cli("alerts").out)
    (tmp_path / "tests.yml").write_text(yaml.safe_dump(tests))
    promtool("test", "rules", "tests.yml", cwd=tmp_path)


@pytest.mark.parametrize(("series", "firing"), [scenario[:2] for scenario in SCENARIOS])
def test_without_prometheus_each_fault_raises_the_same_alert(series, firing):
    evaluator, fired = Evaluator(), []
    for minute in range(MINUTES + 1):
        samples = [
            Sample(
                name.split("{")[0], dict(re.findall(r'(\w+)="(.*?)"', name)), first + gain * minute
            )
            for name, (first, gain) in series.items()
        ]
        fired.append(evaluator.firing(samples, minute * 60))
    if firing in (None, "KeepwellDown"):  # A server cannot report its own end.
        assert not any(fired)
        return
    [alert] = fired[-1]
    assert (alert.name, alert.summary) == (firing, summary_of(firing))
    assert alert.severity == RULES[firing]["labels"]["severity"]
    if wait := RULES[firing].get("for"):
        assert not any(fired[: 60 if wait == "1h" else int(wait.removesuffix("m"))])


@needs_promtool
def test_the_server_exports_every_metric_that_a_rule_reads(serving):
    with serving(watch_seconds=600) as url:
        exported = httpx.get(f"{url}/metrics", timeout=60).text
    promtool("check", "metrics", input=exported)
    for name in re.findall(r"keepwell_\w+", prometheus_rules()):
        assert f"# TYPE {name.removesuffix('_bucket')} " in exported
