// The tensors of onnx-mlir's C interface, and running a model on them. A model's header declares these functions.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

typedef struct {
    void *allocated, *data;
    int64_t rank, is_owning;
    int type;
    int64_t extents[];  // the sizes, then the strides
} OMTensor;

typedef struct {
    int64_t count;
    OMTensor *tensors[];
} OMTensorList;

// By ONNX's number for the type; 0 if the elements have no fixed size.
static int64_t element_bytes(int type) {
    static const int8_t bytes[] = {0, 4, 1, 1, 2, 2, 4, 8, 0, 1, 2, 8, 4, 8, 8, 16, 2};
    return type >= 0 && type < (int)sizeof bytes ? bytes[type] : 0;
}

void *omTensorGetDataPtr(const OMTensor *tensor) { return tensor->data; }
const int64_t *omTensorGetShape(const OMTensor *tensor) { return tensor->extents; }
const int64_t *omTensorGetStrides(const OMTensor *tensor) { return tensor->extents + tensor->rank; }
int omTensorGetDataType(const OMTensor *tensor) { return tensor->type; }
int64_t omTensorGetRank(const OMTensor *tensor) { return tensor->rank; }
int64_t omTensorGetOwning(const OMTensor *tensor) { return tensor->is_owning; }
void omTensorSetOwning(OMTensor *tensor, int64_t owning) { tensor->is_owning = owning; }

int64_t omTensorGetNumElems(const OMTensor *tensor) {
    int64_t count = 1;
    for (int64_t axis = tensor->rank - 1; axis >= 0; axis--) count *= tensor->extents[axis];
    return count;
}

int64_t omTensorGetBufferSize(const OMTensor *tensor) {
    return omTensorGetNumElems(tensor) * element_bytes(tensor->type);
}

OMTensor *omTensorCreateWithOwnership(void *data, const int64_t *shape, int64_t rank, int type, int64_t owning) {
    if (rank < 0 || rank > INT32_MAX || !element_bytes(type)) return NULL;
    int64_t bytes = element_bytes(type);
    for (int64_t axis = rank - 1; axis >= 0; axis--)
        if (shape[axis] < 0 || __builtin_mul_overflow(bytes, shape[axis], &bytes)) return NULL;
    OMTensor *tensor = malloc(sizeof *tensor + 2 * rank * sizeof(int64_t));
    if (!tensor) return NULL;
    *tensor = (OMTensor){data, data, rank, owning, type};
    for (int64_t axis = rank - 1, stride = 1; axis >= 0; stride *= shape[axis--]) {
        tensor->extents[axis] = shape[axis];
        tensor->extents[rank + axis] = stride;
    }
    return tensor;
}

OMTensor *omTensorCreate(void *data, const int64_t *shape, int64_t rank, int type) {
    return omTensorCreateWithOwnership(data, shape, rank, type, false);
}

OMTensor *omTensorCreateEmpty(const int64_t *shape, int64_t rank, int type) {
    OMTensor *tensor = omTensorCreateWithOwnership(NULL, shape, rank, type, true);
    if (!tensor) return NULL;
    int64_t bytes = omTensorGetBufferSize(tensor);
    if ((tensor->allocated = tensor->data = malloc(bytes ? bytes : 1))) return tensor;
    free(tensor);
    return NULL;
}

void omTensorDestroy(OMTensor *tensor) {
    if (tensor && tensor->is_owning) free(tensor->allocated);
    free(tensor);
}

OMTensorList *omTensorListCreate(OMTensor **tensors, int64_t count) {
    OMTensorList *list = count < 0 || count > INT32_MAX ? NULL : malloc(sizeof *list + count * sizeof *tensors);
    if (!list) return NULL;
    list->count = count;
    for (int64_t at = 0; at < count; at++) list->tensors[at] = tensors[at];
    return list;
}

int64_t omTensorListGetSize(const OMTensorList *list) { return list->count; }
OMTensor **omTensorListGetOmtArray(OMTensorList *list) { return list->tensors; }

OMTensor *omTensorListGetOmtByIndex(const OMTensorList *list, int64_t index) {
    return index >= 0 && index < list->count ? list->tensors[index] : NULL;
}

void omTensorListDestroyShallow(OMTensorList *list) { free(list); }

void omTensorListDestroy(OMTensorList *list) {
    for (int64_t at = 0; list && at < list->count; at++) omTensorDestroy(list->tensors[at]);
    free(list);
}

// An input or output of the model. In a table, each follows the last.
typedef struct {
    int64_t type, rank, sizes[];  // a size may be MLIRC_DYNAMIC
} Port;

typedef struct {
    int64_t frame_bytes, input_count, output_count, ports[];
} Ports;

typedef struct {
    void (*entry)(void *frame);  // the frame has the descriptors of the inputs, then of the outputs
    const Ports *ports;
    const OMTensorList *inputs;
    OMTensorList *outputs;
} Run;

static const Port *next_port(const Port *port) { return (const Port *)(port->sizes + port->rank); }

static mlirc_memref *next_memref(mlirc_memref *memref, const Port *port) {
    return (mlirc_memref *)(memref->extents + 2 * port->rank);
}

static void check_input(const OMTensor *tensor, const Port *port, int64_t position) {
    const char *problem = NULL;
    if (!tensor || (!tensor->data && omTensorGetNumElems(tensor)))
        problem = "has no data";
    else if (tensor->type != port->type)
        problem = "has the wrong element type";
    else if (tensor->rank != port->rank)
        problem = "has the wrong rank";
    for (int64_t axis = 0; !problem && axis < port->rank; axis++)
        if (port->sizes[axis] != MLIRC_DYNAMIC && port->sizes[axis] != tensor->extents[axis])
            problem = "has the wrong shape";
    if (!problem) return;
    char message[120];
    snprintf(message, sizeof message, "input %d %s; omInputSignature says what is expected", (int)position, problem);
    mlirc_fail(message);
}

// A result that is an input, a constant or another result is copied, so that each tensor owns its data.
static OMTensor *output_of(const mlirc_memref *memref, const Port *port) {
    char *data = memref->aligned + memref->offset * element_bytes(port->type);
    OMTensor *tensor = memref->allocated ? omTensorCreateWithOwnership(data, memref->extents, port->rank, port->type, 1)
                                         : omTensorCreateEmpty(memref->extents, port->rank, port->type);
    if (tensor && memref->allocated)
        tensor->allocated = memref->allocated;
    else if (tensor && omTensorGetNumElems(tensor))
        memcpy(tensor->data, data, omTensorGetBufferSize(tensor));
    return tensor;
}

// Frees all the results if one cannot be wrapped.
static OMTensorList *outputs_of(mlirc_memref *memref, const Port *port, int64_t count) {
    OMTensorList *list = calloc(1, sizeof *list + count * sizeof(OMTensor *));
    for (int64_t at = 0; at < count; at++, memref = next_memref(memref, port), port = next_port(port)) {
        if (list && (list->tensors[list->count++] = output_of(memref, port))) continue;
        free(memref->allocated);
        omTensorListDestroy(list);
        list = NULL;
    }
    return list;
}

static void run_model(void *argument) {
    Run *run = argument;
    if (!run->inputs || run->inputs->count != run->ports->input_count)
        mlirc_fail("the number of inputs is wrong; omInputSignature says what is expected");
    mlirc_memref *frame = mlirc_malloc(run->ports->frame_bytes), *memref = frame;
    const Port *port = (const Port *)run->ports->ports;
    for (int64_t at = 0; at < run->inputs->count; at++, memref = next_memref(memref, port), port = next_port(port)) {
        const OMTensor *tensor = run->inputs->tensors[at];
        check_input(tensor, port, at);
        *memref = (mlirc_memref){tensor->data, tensor->data, 0};
        memcpy(memref->extents, tensor->extents, 2 * port->rank * sizeof(int64_t));
    }
    run->entry(frame);
    run->outputs = outputs_of(memref, port, run->ports->output_count);
    if (!run->outputs) mlirc_fail("cannot allocate the outputs");
    mlirc_free(frame);
}

OMTensorList *mlirc_om_run(void (*entry)(void *), const Ports *ports, const OMTensorList *inputs, int64_t threads) {
    Run run = {entry, ports, inputs, NULL};
    mlirc_call(run_model, &run, threads);
    return run.outputs;
}

static const char *const entry_points[] = {"run_main_graph", NULL};

const char *const *omQueryEntryPoints(int64_t *count) {
    if (count) *count = 1;
    return entry_points;
}

const char *mlirc_om_signature(const char *entry_point, const char *signature) {
    return entry_point && !strcmp(entry_point, entry_points[0]) ? signature : NULL;
}
