"""A loopback server that speaks enough of OpenML's REST API for the real client."""

import gzip
import hashlib
import re
import socket
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import arff
import numpy as np
import pandas as pd
import xmltodict
from lxml import etree

API = "/api/v1/xml"
KEY = "0123456789abcdef0123456789abcdef"


class Refusal(Exception):
    """Becomes OpenML's error reply. The arguments are its code and its message."""


@dataclass
class Fault:
    route: str
    effect: object
    times: float


def document(root, **children):
    """Return OpenML's XML, in which every element has the prefix `oml:`."""

    def prefixed(value):
        if isinstance(value, dict):
            return {k if k[0] in "@#" else f"oml:{k}": prefixed(v) for k, v in value.items()}
        return [prefixed(item) for item in value] if isinstance(value, list) else value

    return xmltodict.unparse(
        prefixed({root: {"@xmlns:oml": "http://openml.org/openml", **children}})
    )


def parse(xml):
    """Return the children of a document's root, without the prefix."""
    lists = ("parameter", "parameter_setting", "tag", "run_id", "evaluation")
    plain = xmltodict.parse(re.sub(r"(</?)oml:", r"\1", xml), force_list=lists)
    return {key: value for key, value in next(iter(plain.values())).items() if key[0] != "@"}


def assert_valid(kind, xml, shared):
    """Check a flow, a run or a study against the real server's schema."""
    name = f"openml.{kind.replace('flow', 'implementation')}.upload.xsd"
    schema = etree.XMLSchema(file=shared / "openml" / "xsd" / name)
    schema.assertValid(etree.fromstring(xml.encode()))


def to_arff(frame):
    attributes = [
        (name, "NUMERIC" if column.dtype.kind in "iuf" else sorted(column.dropna().unique()))
        for name, column in frame.items()
    ]
    return arff.dumps(
        {"relation": "data", "attributes": attributes, "data": frame.to_numpy(object)}
    )


def regression_frame(rows=120, seed=0):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, rows))
    kind = random.choice(["red", "green", "blue"], rows)
    y = 2 * a + np.where(kind == "red", b**2, b) + random.normal(0, 0.1, rows)
    return pd.DataFrame({"a": a, "b": b, "kind": kind, "y": y})


@contextmanager
def openml_setting(name, value):
    """Change one of the openml package's settings. From 0.16, `monkeypatch` cannot undo that."""
    import openml

    usual = getattr(openml.config, name)
    setattr(openml.config, name, value)
    try:
        yield
    finally:
        setattr(openml.config, name, usual)


def closed_address():
    """Return the address of a loopback port that was ours a moment ago, and is closed now."""
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{ours.getsockname()[1]}{API}"


class OpenMLServer:
    """Use as a context manager. `flows`, `runs` and `studies` hold what was uploaded, by id."""

    def __init__(self):
        self.pages, self.test_rows, self.declared_folds = {}, {}, {}
        self.forget_uploads()
        self.closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**17)  # to read slowly
        self._http.openml = self
        self.host = f"http://127.0.0.1:{self._http.server_port}"
        self.url = self.host + API

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def as_default_of_openml(self):
        """Make this the openml package's own server, as a user's config file would."""
        return openml_setting("server", self.url + "/")  # 0.16 appends a route as it is

    def forget_uploads(self):
        """Keep the tasks, and start afresh in all else."""
        self.flows, self.runs, self.studies, self.scoring_errors = {}, {}, {}, {}
        self.pause_in_reading = 0
        self.requests, self.documents, self.backlog, self._faults = [], [], [], []

    def add_task(
        self, task_id, data=None, target="y", *, name=None, folds=3, repeats=1, rows=None,
        classification=False, **description,
    ):  # fmt: skip
        """Serve a DataFrame, or an ARFF file with its number of `rows`, under cross-validation.

        With `folds=None`, it is leave-one-out.
        """
        data = regression_frame(seed=task_id) if data is None else data
        text = data if isinstance(data, str | bytes) else to_arff(data)
        dataset_id = task_id + 1000
        self.pages[f"download/{dataset_id}"] = text
        self.pages[f"data/{dataset_id}"] = document(
            "data_set_description",
            id=dataset_id,
            name=name or f"data{task_id}",
            version=1,
            format="ARFF",
            url=f"{self.host}/download/{dataset_id}",
            md5_checksum=hashlib.md5(_encoded(text)).hexdigest(),
            **description,
        )
        self.add_splits(task_id, rows or len(data), folds or len(data), repeats)
        self.declared_folds[task_id] = folds or 0
        procedure = {
            "id": 1,
            "type": "crossvalidation" if folds else "leaveoneout",
            "data_splits_url": f"{self.host}/splits/{task_id}",
            "parameter": [
                {"@name": "number_repeats", "#text": str(repeats)},
                {"@name": "number_folds", "#text": str(folds or "")},
            ],
        }
        source = {"data_set_id": dataset_id, "target_feature": target}
        self.pages[f"task/{task_id}"] = document(
            "task",
            task_id=task_id,
            task_type_id=1 if classification else 2,
            task_type=f"Supervised {'Classification' if classification else 'Regression'}",
            input=[
                {"@name": "source_data", "data_set": source},
                {"@name": "estimation_procedure", "estimation_procedure": procedure},
            ],
        )

    def add_splits(self, task_id, rows, folds, repeats=1):
        lines = ["@relation splits", "@attribute type {TRAIN,TEST}"]
        lines += [f"@attribute {name} numeric" for name in ("rowid", "repeat", "fold")] + ["@data"]
        self.test_rows[task_id] = {}
        for repeat in range(repeats):
            order = np.random.default_rng(repeat).permutation(rows)
            for fold in range(folds):
                self.test_rows[task_id][repeat, fold] = order[fold::folds].tolist()
                lines += [
                    f"{'TEST' if position % folds == fold else 'TRAIN'},{row},{repeat},{fold}"
                    for position, row in enumerate(order)
                ]
        self.pages[f"splits/{task_id}"] = "\n".join(lines) + "\n"

    def add_suite(self, suite_id, task_ids):
        self.pages[f"study/{suite_id}"] = document(
            "study",
            id=suite_id,
            main_entity_type="task",
            name="A suite",
            description="For tests",
            status="active",
            creation_date="2020",
            creator=1,
            tasks={"task_id": task_ids},
        )

    def fail(self, route, effect, times=1):
        """Spoil the next replies to requests that start with `route`, such as "POST run".

        The effect is a `Refusal`; an HTTP status or "html" (a gateway's error page); "lose",
        "hang" or "trickle" (the request is carried out, and its reply never arrives); "late" (it
        is carried out only after a gateway's error page); or a function of the reply.
        """
        self._faults.append(Fault(route, effect, times))

    def take_fault(self, request):
        for fault in self._faults:
            if fault.times > 0 and request.startswith(fault.route):
                fault.times -= 1
                return fault.effect
        return None

    def get(self, route):
        kind, _, rest = route.partition("/")
        if route in self.pages:
            return self.pages[route]
        if route.startswith("data/features/"):  # the client asks for these, and we use none
            return document(
                "data_features", feature={"index": 0, "name": "a", "data_type": "numeric"}
            )
        if route.startswith("run/list/"):
            steps = route.split("/")[2:]
            return self._list_runs(dict(zip(steps[::2], steps[1::2], strict=True)))
        if kind == "flow" and int(rest) in self.flows:
            added = {"id": rest, "uploader": 1, "version": 1, "upload_date": "2020-01-01T00:00:00"}
            return document("flow", **added, **self.flows[int(rest)])
        if kind == "run" and int(rest) in self.runs:
            return document("run", run_id=rest, error=self.scoring_errors.get(int(rest)))
        code = {"task": 151, "data": 111, "flow": 181, "study": 601}.get(kind, 100)
        raise Refusal(code, f"Unknown {kind}")

    def post(self, route, form):
        if form.get("api_key") != KEY:
            raise Refusal(103, f"Authentication failed for {form.get('api_key')}")
        if route == "flow/exists":
            return document("flow_exists", id=self._flow_id(form))
        if found := re.fullmatch(r"study/(\d+)/attach", route):
            if int(found[1]) not in self.studies:
                raise Refusal(1041, "Could not find study")
            runs = self.studies[int(found[1])]["runs"]["run_id"]
            runs += form["ids"].split(",")
            return document("study_attach", linked_entities=len(runs))
        self.documents.append((route, form["description"]))
        sent = parse(form["description"])
        if route == "flow":
            if self._flow_id(sent) > 0:
                raise Refusal(171, "Flow already exists")
            return document("upload_flow", id=_keep(self.flows, sent, 100))
        if route == "study":
            if any(study["alias"] == sent["alias"] for study in self.studies.values()):
                raise Refusal(1038, "Study alias not unique")
            return document("study_upload", id=_keep(self.studies, sent, 900))
        if int(sent["task_id"]) not in self.test_rows:
            raise Refusal(204, "Unknown task")
        if int(sent["flow_id"]) not in self.flows:
            raise Refusal(205, "Unknown flow")
        declared = {item["name"] for item in self.flows[int(sent["flow_id"])]["parameter"]}
        if not {item["name"] for item in sent["parameter_setting"]} <= declared:
            raise Refusal(213, "Parameter in run xml unknown")
        if len(sent["parameter_setting"]) > 60:
            raise Refusal(215, "Database error: Setup search query failed")
        scores = sent.get("output_data", {}).get("evaluation", [])
        if any(
            int(score["@fold"]) >= self.declared_folds[int(sent["task_id"])] for score in scores
        ):
            raise Refusal(216, "Illegal combination of evaluation measure attributes")
        table = arff.loads(form["predictions"])
        sent["predictions"] = pd.DataFrame(table["data"], columns=dict(table["attributes"]))
        return document("upload_run", run_id=_keep(self.runs, sent, 5000))

    def _flow_id(self, wanted):
        keys = ("name", "external_version")
        same = (i for i, flow in self.flows.items() if all(flow[k] == wanted[k] for k in keys))
        return next(same, -1)

    def _list_runs(self, filters):
        fixed = {"task_type_id": 2, "setup_id": 1, "uploader": 1, "upload_time": "2020-01-01"}
        found = [
            {"run_id": run_id, "task_id": run["task_id"], "flow_id": run["flow_id"], **fixed}
            | {"error_message": None}
            for run_id, run in self.runs.items()
            if filters["tag"] in run["tag"] and filters["task"] == run["task_id"]
            if run_id not in self.scoring_errors or filters.get("show_errors") == "true"
        ]
        while self.backlog:
            self.backlog.pop()()
        if not found:
            raise Refusal(512, "No results")
        return document("runs", run=found)


def _encoded(page):
    return page if isinstance(page, bytes) else page.encode()


def _keep(collection, item, first_id):
    item_id = first_id + len(collection)
    collection[item_id] = item
    return item_id


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(self.server.openml.get)

    def do_POST(self):
        body, length = bytearray(), int(self.headers["Content-Length"])
        while block := self.rfile.read(min(2**18, length - len(body))):
            body += block
            time.sleep(self.server.openml.pause_in_reading)
        if self.server.openml.pause_in_reading:  # parsing a large upload would be a long silence
            del body[2**12 : -(2**12)]
        if self.headers.get_content_maintype() == "multipart":
            head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
            form = {
                part.get_param("name", header="content-disposition"): part.get_content()
                for part in message_from_bytes(head + body, policy=policy.HTTP).iter_parts()
            }
        else:
            form = dict(parse_qsl(body.decode()))
        self._answer(lambda route: self.server.openml.post(route, form))

    def _answer(self, respond):
        openml = self.server.openml
        route = unquote(urlsplit(self.path).path).removeprefix(API).strip("/")
        openml.requests.append(f"{self.command} {self.path}")
        effect = openml.take_fault(f"{self.command} {route}")
        if effect == "late":
            openml.backlog, effect = [*openml.backlog, lambda: respond(route)], "html"
        try:
            if isinstance(effect, Refusal):
                raise effect
            status = 502 if effect == "html" else effect if isinstance(effect, int) else 200
            text = respond(route) if status == 200 else "<html><p>Bad gateway"
        except Refusal as refusal:
            status, text = 412, document("error", code=refusal.args[0], message=refusal.args[1])
        if effect == "hang":
            openml.closing.wait()
        elif effect == "trickle":
            self.send_response(200)
            self.end_headers()
            with suppress(ConnectionError):  # the client has given up
                while not openml.closing.wait(0.002):
                    self.wfile.write(b" ")
        elif effect != "lose":
            body = gzip.compress(_encoded(effect(text) if callable(effect) else text), 1)
            self.send_response(status)
            self.send_header("Content-Type", "text/xml; charset=utf-8")
            self.send_header("Content-Encoding", "gzip")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
