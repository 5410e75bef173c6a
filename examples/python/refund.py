"""A refund on LangGraph that waits for a person, and is planned again if its order changes.

Start `stillholds serve`, and set STILLHOLDS_KEY to its admin key and AGENT_KEY to a key with the
scopes read, observe, publish and gate. Then: python examples/python/refund.py
"""
import json
import os
import time
import uuid
from typing import TypedDict
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt

URL = os.environ.get("STILLHOLDS_URL", "http://127.0.0.1:8787")
LINEAGE = f"{URL}/v1/lineages/order-42-{uuid.uuid4()}"  # Each run has an order of its own.

# These stand in for your order database and your payment provider.
order = {"refundableCents": 8000, "note": ""}


def read_order():
    return dict(order)


def pay(cents):
    print(f"Paid {cents} cents.")


class State(TypedDict):
    terms: dict
    approval: str
    code: str


# Stillholds' part begins.
def post(path, body, key=os.environ["AGENT_KEY"]):
    """Gives the answer or the denial. Every try has one Idempotency-Key, so none counts twice."""
    headers = {"Authorization": f"Bearer {key}", "Idempotency-Key": f'"{uuid.uuid4()}"', "User-Agent": "refunds"}
    for tries_left in (2, 1, 0):
        try:
            return json.load(urlopen(Request(f"{LINEAGE}/{path}", json.dumps(body).encode(), headers), timeout=10))
        except OSError as error:
            if isinstance(error, HTTPError) and error.code < 500:
                if "allowed" in (problem := json.load(error)):
                    return problem
                raise RuntimeError(problem["detail"]) from error
            if not tries_left:
                raise
            time.sleep(1)


def plan(state):
    value = read_order()
    seen = post("observations", {"key": "order", "value": value, "overwrite": True})["observation"]
    pin = {"key": "order", "generation": seen["generation"], "except": ["/note"]}
    action = {"effect": {"cents": value["refundableCents"]}, "target": "payments", "operation": "refund", "onceKey": "refund"}
    published = post("artifacts", {"id": "refund", "kind": "plan", "payload": {}, "dependencies": [pin], "effects": [action]})
    terms = {**action, "artifact": published["artifact"]}
    return {"terms": terms, "approval": post("approvals", terms)["approval"]["id"]}


def refund(state):
    interrupt(state["approval"])  # Whatever resumes the thread, only the gate can allow.
    decision = post("gate", {**state["terms"], "reads": [{"key": "order", "value": read_order()}]})
    if decision["allowed"]:
        pay(state["terms"]["effect"]["cents"])
        post(f"leases/{decision['leaseId']}/outcome", {"outcome": "done"})
    return {"code": decision.get("code", "paid")}
# Stillholds' part ends.


def after_refund(state):
    print(f"The gate: {state['code']}.")
    return {"approval_required": "refund", "lease_stale": "plan", "artifact_stale": "plan"}.get(state["code"], END)


graph = (
    StateGraph(State)
    .add_node(plan)
    .add_node(refund)
    .add_edge(START, "plan")
    .add_edge("plan", "refund")
    .add_conditional_edges("refund", after_refund)
    .compile(checkpointer=InMemorySaver())
)
thread = {"configurable": {"thread_id": "order-42"}}


def resume():
    return graph.invoke(Command(resume=True), thread)


def approve(paused):
    """A person does this, in the console or with `stillholds approvals approve`."""
    post(f"approvals/{paused['approval']}/approve", {}, key=os.environ["STILLHOLDS_KEY"])
    print(f"Approved: {paused['terms']['effect']['cents']} cents.")


if __name__ == "__main__":
    graph.invoke({}, thread)
    approve(resume())  # Resuming does not approve, so the thread pauses again.
    order["refundableCents"] = 5000  # Support gives part of the money back in the meantime.
    approve(resume())
    order["note"] = "Ring twice"  # The plan does not rest on this.
    resume()
