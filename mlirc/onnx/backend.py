"""The interface that the onnx package's tests and tools drive. Only this module needs that package."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import helper
from onnx.backend import base

from mlirc.onnx.definitions import NEWEST_OPSET
from mlirc.onnx.session import InferenceSession


class Prepared(base.BackendRep):
    def __init__(self, session: InferenceSession) -> None:
        self.session = session

    def run(self, inputs: Any, **options: Any) -> tuple[Any, ...]:
        """`inputs` is a dictionary, a list in the model's order, or the one array."""
        if not isinstance(inputs, Mapping):
            names = [each.name for each in self.session.get_inputs()]
            arrays = inputs if isinstance(inputs, list | tuple) else [inputs]
            if len(arrays) != len(names):
                raise ValueError(f"the model has the inputs {names}, but {len(arrays)} were given")
            inputs = dict(zip(names, arrays, strict=True))
        outputs = base.namedtupledict("Outputs", [each.name for each in self.session.get_outputs()])
        return outputs(*self.session.run(None, inputs))


class Backend(base.Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def prepare(cls, model: Any, device: str = "CPU", **options: Any) -> Prepared:
        if not cls.supports_device(device):
            raise ValueError(f"the device must be 'CPU', not '{device}'")
        return Prepared(InferenceSession(model, threads=options.get("threads")))

    @classmethod
    def run_node(cls, node: Any, inputs: Any, device: str = "CPU", outputs_info: Any = None, **options: Any) -> Any:
        feed = dict(zip(filter(None, node.input), map(np.asarray, inputs), strict=True))
        ports = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feed.items()
        ]
        graph = helper.make_graph(
            [node], "node", ports, list(map(helper.make_empty_tensor_value_info, filter(None, node.output)))
        )
        opset = helper.make_opsetid("", options.get("opset_version", NEWEST_OPSET))
        return cls.prepare(helper.make_model(graph, opset_imports=[opset]), device).run(feed)
