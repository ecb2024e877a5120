from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from tests.support.scores import turn
from tests.support.stored import tables_holding
from tests.support.telemetry import attributes, new_trace, span

EVENT = "gen_ai.evaluation.result"


def evaluation(name, number=None, **more):
    found = attributes({"gen_ai.evaluation.name": name, "gen_ai.evaluation.explanation": "Ada was cross"} | more)
    if number is not None:
        found.append(KeyValue(key="gen_ai.evaluation.score.value", value=AnyValue(double_value=number)))
    return found


def logs(*records):
    return ExportLogsServiceRequest(resource_logs=[{"scope_logs": [{"log_records": records}]}])


def test_evaluations_come_as_log_events_span_events_and_spans(pipeline, shown):
    judged = turn(events=[{"name": EVENT, "attributes": evaluation("relevance", 0.5)}])
    label = {"gen_ai.evaluation.score.label": "Pass", "event.name": EVENT}
    early = logs(
        {"event_name": EVENT, "trace_id": judged.trace_id, "attributes": evaluation("rating", 4)},
        {"trace_id": judged.trace_id, "attributes": evaluation("check", **label)},
        {"event_name": EVENT, "trace_id": judged.trace_id, "attributes": evaluation("late", **{"error.type": "x"})},
    )
    assert pipeline.receiver.receive("logs", early).rejected.count == 0
    own_span = span(judged.trace_id, {}, EVENT)
    own_span.attributes.extend(evaluation("tone", 0))
    pipeline.send(judged, own_span, turn())
    assert shown() == [{"relevance": 0.5, "rating": 4, "check": "pass", "tone": 0}, {}]
    assert tables_holding(pipeline.engine, "Ada was cross") == set()


def test_an_evaluation_reaches_its_conversation_unless_others_share_the_id(pipeline, shown):
    pipeline.send(turn("own"), turn("shared", "ann"), turn("shared", "bob"))
    pipeline.calls()
    records = [
        {"event_name": EVENT, "trace_id": new_trace(), "attributes": evaluation("ok", 1, **{"session.id": session})}
        for session in ("own", "shared")
    ]
    pipeline.receiver.receive("logs", logs(*records))
    assert shown() == [{"ok": 1}, {}, {}]


def test_a_bad_evaluation_is_reported_and_costs_only_itself(pipeline, shown):
    events = [{"name": EVENT, "attributes": evaluation(name, 1)} for name in (None, "ok")]
    rejected = pipeline.send(turn(events=events)).rejected
    assert (rejected.count, "needs a name" in rejected.first_message) == (1, True)
    assert shown() == [{"ok": 1}]


def test_evaluations_in_a_file_are_imported(pipeline, import_documents, shown):
    pipeline.send(turn("c1"))
    record = {"event_name": EVENT, "attributes": evaluation("ok", 1, **{"gen_ai.conversation.id": "c1"})}
    assert import_documents(MessageToDict(logs(record))) == []
    assert shown() == [{"ok": 1}]
