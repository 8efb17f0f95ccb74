"""schemathesis on every call in the schema of the test's own server."""

import json
from functools import reduce
from operator import getitem
from urllib.parse import quote

import schemathesis
from format_samples import places
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from serving import Server

EXAMPLES = 20
AWKWARD = [-1, 0, 2**63, 10**400, 1e308, "", "\0", "\ud800", "%ff", None, [], {}]


def test_no_request_crashes_the_server(labelled):
    with Server("annotate", labelled, "--learner", "none") as server:
        schema = schemathesis.openapi.from_dict(server.http.get("/openapi.json").json())
        operations, faults, statuses = [found.ok() for found in schema.get_all_operations()], {}, set()
        # Deleting comes last, so that the other calls find a class.
        for operation in sorted(operations, key=lambda operation: operation.method.upper() == "DELETE"):

            @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
            @given(operation.as_strategy(), st.booleans(), st.data())
            def fuzz(case, on_real_things, data):
                if on_real_things:
                    case.path_parameters = {name: int("id" in name) for name in case.path_parameters}
                parts = {"body": case.body, "query": case.query}
                if (spots := [path for path in places(parts) if len(path) > 1]) and data.draw(st.booleans()):
                    *above, key = data.draw(st.sampled_from(spots))
                    values = AWKWARD if above[0] == "body" else [v for v in AWKWARD if v != "\ud800"]
                    reduce(getitem, above, parts)[key] = data.draw(st.sampled_from(values))
                reply = send(server, case)
                statuses.add(reply.status_code)
                if reply.status_code >= 500:
                    faults[case.operation.label] = (reply.request.url, reply.request.content)

            fuzz()
        assert not faults, server.output
        assert len(operations) > 30 and {200, 404, 422} <= statuses
        assert server.http.get("/images/1/history").json()[-1]["boxes"][0]["box"] == [1, 2, 30, 40]


def send(server, case):
    body = json.dumps(case.body) if isinstance(case.body, dict | list) else None
    headers = {name: quote(value) for name, value in case.headers.items()} | {"Content-Type": "application/json"}
    query = {name: value for name, value in case.query.items() if value is not None}
    path = case.formatted_path.removeprefix("/api")
    return server.http.request(case.method, path, params=query, content=body, headers=headers)
