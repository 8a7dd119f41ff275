"""onnx-mlir's C interface, for a module whose `main_graph` takes and gives tensors. csrc/om_tensor.c does the work."""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from mlirc.compiler.building import Signature
from mlirc.compiler.frames import (
    DYNAMIC,
    WORD,
    add_packed_entry,
    builder_at_end,
    parameter_count,
    start_function,
    words_at,
)
from mlirc.dialects import llvm
from mlirc.ir import Op
from mlirc.ir.types import TensorType, i64

# In the order of ONNX's numbers, each with its element type if a model can have it.
_TYPES = (
    "UNDEFINED FLOAT:f32 UINT8:ui8 INT8:i8 UINT16:ui16 INT16:i16 INT32:i32 INT64:i64 STRING BOOL:i1 FLOAT16:f16 "
    "DOUBLE:f64 UINT32:ui32 UINT64:ui64 COMPLEX64 COMPLEX128 BFLOAT16:bf16"
)
_NAMES, _, _ELEMENTS = zip(*(each.partition(":") for each in _TYPES.split()), strict=True)
_ENUMERATORS = "".join(f"    ONNX_TYPE_{name} = {number},\n" for number, name in enumerate(_NAMES))

DECLARATIONS = f"""\
// The interface of onnx-mlir. Tensors are row-major. A function that cannot give what it is asked for gives NULL.
typedef enum {{
{_ENUMERATORS}}} OM_DATA_TYPE;
typedef struct OMTensor OMTensor;
typedef struct OMTensorList OMTensorList;

// The caller destroys the outputs, and still owns the inputs. After a failure, mlirc_last_error() gives the reason.
OMTensorList *run_main_graph(OMTensorList *inputs);
const char *const *omQueryEntryPoints(int64_t *count);
// JSON: the type, dims and name of each tensor. A dynamic size is -1.
const char *omInputSignature(const char *entry_point);
const char *omOutputSignature(const char *entry_point);

// The data is not copied. Destroying a tensor frees its data only if it is owning, as an empty one and an output are.
OMTensor *omTensorCreate(void *data, const int64_t *shape, int64_t rank, OM_DATA_TYPE type);
OMTensor *omTensorCreateWithOwnership(void *data, const int64_t *shape, int64_t rank, OM_DATA_TYPE type,
                                      int64_t owning);
OMTensor *omTensorCreateEmpty(const int64_t *shape, int64_t rank, OM_DATA_TYPE type);
void omTensorDestroy(OMTensor *tensor);
void *omTensorGetDataPtr(const OMTensor *tensor);
const int64_t *omTensorGetShape(const OMTensor *tensor);
const int64_t *omTensorGetStrides(const OMTensor *tensor);
OM_DATA_TYPE omTensorGetDataType(const OMTensor *tensor);
int64_t omTensorGetRank(const OMTensor *tensor);
int64_t omTensorGetNumElems(const OMTensor *tensor);
int64_t omTensorGetBufferSize(const OMTensor *tensor);
int64_t omTensorGetOwning(const OMTensor *tensor);
void omTensorSetOwning(OMTensor *tensor, int64_t owning);

// The array is copied. Destroying a list destroys its tensors, unless it is done shallowly.
OMTensorList *omTensorListCreate(OMTensor **tensors, int64_t count);
void omTensorListDestroy(OMTensorList *list);
void omTensorListDestroyShallow(OMTensorList *list);
OMTensor **omTensorListGetOmtArray(const OMTensorList *list);
OMTensor *omTensorListGetOmtByIndex(const OMTensorList *list, int64_t index);
int64_t omTensorListGetSize(const OMTensorList *list);
"""


def is_model(signature: Signature) -> bool:
    return signature.name == "main_graph" and all(
        isinstance(type, TensorType) and not type.encoding and str(type.element) in _ELEMENTS
        for type in (*signature.inputs, *signature.results)
    )


def _sizes(type: Any, dynamic: int) -> list[int]:
    return [dynamic if size is None else size for size in type.shape]


def _described(types: Sequence[Any], names: Sequence[str | None]) -> str:
    pairs = zip(types, names, strict=True)
    return json.dumps([{"type": str(type.element), "dims": _sizes(type, -1), "name": name} for type, name in pairs])


def add_om_interface(module: Op, signature: Signature, threads: int) -> None:
    """The model's body has been hidden behind its guard."""
    b, types, count = builder_at_end(module), (*signature.inputs, *signature.results), len(signature.inputs)
    body: Any = module.lookup(f"{signature.name}.body")
    *offsets, frame_bytes = accumulate((WORD * parameter_count(type) for type in types), initial=0)
    fields = list(zip(types, offsets, strict=True))
    add_packed_entry(b, "run_main_graph.entry", body, fields[:count], fields[count:], linkage="internal")

    words = [frame_bytes, count, len(signature.results)]
    for type in types:
        words += [_ELEMENTS.index(str(type.element)), type.rank, *_sizes(type, DYNAMIC)]
    of_one_pointer = llvm.signature_of([llvm.ptr], [llvm.ptr])
    (inputs,) = start_function(b, "run_main_graph", of_one_pointer, body)
    entry = b(llvm.AddressOf, global_name="run_main_graph.entry", type=llvm.ptr)
    arguments = [entry, words_at(b, "run_main_graph.ports", words, body), inputs, b.constant(threads, i64, "llvm")]
    b.op(llvm.Return, b.converter.call("mlirc_om_run", arguments, llvm.ptr))

    for name, text in (
        ("omInputSignature", _described(signature.inputs, signature.input_names)),
        ("omOutputSignature", _described(signature.results, signature.result_names)),
    ):
        (entry_point,) = start_function(b, name, of_one_pointer, body)
        b.op(llvm.Return, b.converter.call("mlirc_om_signature", [entry_point, b.converter.string(text)], llvm.ptr))
