import pytest

from cost_core.errors import InputError
from cost_core.sources.context import Context
from tests.sources.replies.examples import at, parse, records


@pytest.mark.parametrize(
    ("label", "job", "run_id"),
    [("daily load jr_1", "daily load", "jr_1"), ("jr_1", None, "jr_1"), ("orders ALL gauge", "orders", None)],
)
def test_a_label_names_the_job_and_run(label, job, run_id):
    series = {"Label": f"{label} glue.ALL.jvm.heap.usage", "Timestamps": [at(1)], "Values": [0.5]}
    [point] = records({"MetricDataResults": [series]}, context=Context())
    assert (point.job_name, point.run_id, point.name, point.value) == (job, run_id, "heap", 0.5)


def test_statistics_need_the_job_and_a_total_needs_its_sum():
    reply = {"Label": "glue.driver.aggregate.bytesRead", "Datapoints": [{"Timestamp": at(1), "Sum": 9, "Average": 3}]}
    assert [(point.job_name, point.value) for point in records(reply)] == [("orders", 9)]
    with pytest.raises(InputError, match="--job"):
        records(reply, context=Context())
    del reply["Datapoints"][0]["Sum"]
    assert "Sum" in parse(reply)[1].rejected[0]
